package shop;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import com.aizuda.snailjob.client.common.appender.SnailLogbackAppender;
import com.aizuda.snailjob.client.common.cache.GroupVersionCache;
import com.aizuda.snailjob.client.common.event.SnailClientStartingEvent;
import com.aizuda.snailjob.client.core.annotation.Retryable;
import com.aizuda.snailjob.client.core.callback.complete.RetryCompleteCallback;
import com.aizuda.snailjob.client.core.retryer.RetryType;
import com.aizuda.snailjob.client.job.core.MapHandler;
import com.aizuda.snailjob.client.job.core.annotation.*;
import com.aizuda.snailjob.client.job.core.dto.*;
import com.aizuda.snailjob.client.starter.EnableSnailJob;
import com.aizuda.snailjob.common.log.SnailJobLog;
import com.aizuda.snailjob.model.dto.ExecuteResult;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** A service on Snail Job's starter. It knows nothing of Downbeat. */
@SpringBootApplication
@EnableSnailJob
public class Shop {
  public static void main(String[] args) {
    SpringApplication.run(Shop.class, args);
  }

  @EventListener(SnailClientStartingEvent.class)
  public void sendLogs() {
    var appender = new SnailLogbackAppender<ILoggingEvent>();
    appender.start();
    ((LoggerContext) LoggerFactory.getILoggerFactory()).getLogger(Logger.ROOT_LOGGER_NAME).addAppender(appender);
  }

  static int sum(List<?> numbers) {
    return numbers.stream().mapToInt(one -> Integer.parseInt((String) one)).sum();
  }

  @Component
  public static class Jobs {
    @Autowired Notices notices;

    @JobExecutor(name = "greet")
    public ExecuteResult greet(JobArgs args) {
      SnailJobLog.REMOTE.info("问候 {}", args.getJobParams());
      return ExecuteResult.success("你好, " + args.getJobParams());
    }

    @JobExecutor(name = "refuse")
    public ExecuteResult refuse(JobArgs args) {
      return ExecuteResult.failure("库存不足");
    }

    @JobExecutor(name = "crash")
    public ExecuteResult crash(JobArgs args) {
      throw new IllegalStateException("The till is jammed");
    }

    @JobExecutor(name = "linger")
    public ExecuteResult linger(JobArgs args) {
      SnailJobLog.REMOTE.info("lingering");
      try {
        Thread.sleep(600_000);
      } catch (InterruptedException stopped) {
        System.out.println("stopped " + args.getJobParams());
      }
      return ExecuteResult.success();
    }

    @JobExecutor(name = "sweep")
    public ExecuteResult sweep(JobArgs args) {
      var shard = (ShardingJobArgs) args;
      return ExecuteResult.success(shard.getShardingIndex() + "/" + shard.getShardingTotal() + " " + args.getJobParams());
    }

    @JobExecutor(name = "doubleTotal")
    public ExecuteResult doubleTotal(JobArgs args) {
      args.appendContext("total", 2 * (Integer) args.getWfContext("total"));
      return ExecuteResult.success();
    }

    @JobExecutor(name = "settings")
    public ExecuteResult settings(JobArgs args) {
      return ExecuteResult.success(GroupVersionCache.getVersion());
    }

    /** The argument is an order, and how often its notice fails. */
    @JobExecutor(name = "order")
    public ExecuteResult order(JobArgs args) {
      String[] words = ((String) args.getJobParams()).split(" ");
      notices.send(words[0], Integer.parseInt(words[1]));
      return ExecuteResult.success();
    }
  }

  @Component
  @JobExecutor(name = "squares")
  public static class Squares {
    @MapExecutor
    public ExecuteResult root(MapArgs args, MapHandler<Integer> handler) {
      return handler.doMap(List.of(1, 2, 3, 4), "square");
    }

    @MapExecutor(taskName = "square")
    public ExecuteResult square(MapArgs args) {
      int number = (Integer) args.getMapResult();
      return ExecuteResult.success(number * number);
    }

    @ReduceExecutor
    public ExecuteResult reduce(ReduceArgs args) {
      return ExecuteResult.success(sum(args.getMapResult()));
    }

    @MergeReduceExecutor
    public ExecuteResult merge(MergeReduceArgs args) {
      return ExecuteResult.success(Map.of("sum", sum(args.getReduces()), "parts", args.getReduces().size()));
    }
  }

  @Component
  public static class Notices {
    static final Map<String, Integer> CALLS = new ConcurrentHashMap<>();

    @Retryable(scene = "notice", retryStrategy = RetryType.ONLY_REMOTE, bizNo = "#order", async = false,
        isThrowException = false, retryCompleteCallback = Done.class)
    public String send(String order, Integer failures) {
      if (CALLS.merge(order, 1, Integer::sum) <= failures) throw new IllegalStateException("No line for " + order);
      return "sent " + order;
    }
  }

  @Component
  public static class Done implements RetryCompleteCallback {
    public void doSuccessCallback(String scene, String executor, Object[] args) {
      System.out.println("finished " + args[0]);
    }

    public void doMaxRetryCallback(String scene, String executor, Object[] args) {
      System.out.println("exhausted " + args[0]);
    }
  }
}
