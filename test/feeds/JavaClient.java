import java.time.Duration;
import java.util.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.serialization.*;

/** Kafka's own client. It writes to the topic "java", and prints the first records of "ours". */
public class JavaClient {
  static KafkaProducer<String, String> producer(String servers, String option, String value) {
    return new KafkaProducer<>(
        Map.of("bootstrap.servers", servers, option, value), new StringSerializer(), new StringSerializer());
  }

  public static void main(String[] args) {
    for (var codec : List.of("gzip", "snappy", "lz4")) {
      try (var producer = producer(args[0], "compression.type", codec)) {
        producer.send(new ProducerRecord<>("java", codec, "x".repeat(100_000)));
      }
    }
    try (var producer = producer(args[0], "transactional.id", "test")) {
      producer.initTransactions();
      for (var key : List.of("committed", "aborted", "tombstone")) {
        producer.beginTransaction();
        producer.send(new ProducerRecord<>("java", key, key.equals("tombstone") ? null : "x"));
        producer.flush();
        if (key.equals("aborted")) producer.abortTransaction();
        else producer.commitTransaction();
      }
    }
    Map<String, Object> options =
        Map.of("bootstrap.servers", args[0], "group.id", "java", "auto.offset.reset", "earliest");
    try (var consumer = new KafkaConsumer<>(options, new LongDeserializer(), new StringDeserializer())) {
      consumer.subscribe(List.of("ours"));
      for (int left = Integer.parseInt(args[1]); left > 0; ) {
        for (var record : consumer.poll(Duration.ofSeconds(1))) {
          var key = new LongSerializer().serialize("ours", record.key());
          var expected = org.apache.kafka.clients.producer.internals.BuiltInPartitioner.partitionForKey(key, 3);
          var trace = new String(record.headers().lastHeader("trace").value());
          System.out.println(record.key() + " " + record.value() + " " + trace + " " + (record.partition() == expected));
          left--;
        }
      }
    }
  }
}
