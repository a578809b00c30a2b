import com.netflix.conductor.client.automator.TaskRunnerConfigurer;
import com.netflix.conductor.client.http.TaskClient;
import com.netflix.conductor.client.worker.Worker;
import com.netflix.conductor.common.metadata.tasks.Task;
import com.netflix.conductor.common.metadata.tasks.TaskResult;
import io.orkes.conductor.client.ApiClient;
import java.util.List;
import java.util.Map;

/** A plain Conductor worker, which knows nothing of jobs or retry scenes. It polls until its input is closed. */
public class Fleet {
  static TaskResult greet(Task task) {
    return done(task, Map.of("greeting", "你好, " + task.getInputData().get("who")));
  }

  static TaskResult sweep(Task task) {
    Map<?, ?> shard = (Map<?, ?>) task.getInputData().get("_shard");
    String table = task.getInputData().get("table") + "_" + shard.get("parameter");
    return done(task, Map.of("index", shard.get("index"), "total", shard.get("total"), "table", table));
  }

  static TaskResult deliver(Task task) {
    Object address = task.getInputData().get("address");
    if (address.equals("nowhere")) throw new IllegalStateException("Nobody is at nowhere");
    return done(task, Map.of("deliveredTo", address));
  }

  static TaskResult done(Task task, Map<String, Object> output) {
    TaskResult result = new TaskResult(task).log("served " + task.getReferenceTaskName());
    result.setOutputData(output);
    result.setStatus(TaskResult.Status.COMPLETED);
    return result;
  }

  public static void main(String[] args) throws Exception {
    ApiClient client = new ApiClient(args[0], System.getenv("CONDUCTOR_AUTH_KEY"), System.getenv("CONDUCTOR_AUTH_SECRET"));
    List<Worker> workers =
        List.of(
            Worker.create("greet", Fleet::greet),
            Worker.create("sweep", Fleet::sweep),
            Worker.create("deliver", Fleet::deliver));
    new TaskRunnerConfigurer.Builder(new TaskClient(client), workers).withThreadCount(3).build().init();
    System.in.read();
    System.exit(0);
  }
}
