import com.fasterxml.jackson.databind.ObjectMapper;
import com.netflix.conductor.client.automator.TaskRunnerConfigurer;
import com.netflix.conductor.client.http.ConductorClient;
import com.netflix.conductor.client.http.MetadataClient;
import com.netflix.conductor.client.http.TaskClient;
import com.netflix.conductor.client.http.WorkflowClient;
import com.netflix.conductor.client.worker.Worker;
import com.netflix.conductor.common.metadata.tasks.Task;
import com.netflix.conductor.common.metadata.tasks.TaskDef;
import com.netflix.conductor.common.metadata.tasks.TaskResult;
import com.netflix.conductor.common.metadata.workflow.StartWorkflowRequest;
import com.netflix.conductor.common.metadata.workflow.WorkflowDef;
import com.netflix.conductor.common.run.Workflow;
import io.orkes.conductor.client.ApiClient;
import java.io.File;
import java.util.List;
import java.util.Map;

public class Weather {
  static final Map<String, Integer> TEMPERATURES = Map.of("广州", 38, "湖南", 18);

  static TaskResult queryWeather(Task task) {
    return done(task, "temperature", TEMPERATURES.get(task.getInputData().get("city")));
  }

  static TaskResult sendMessage(Task task) {
    return done(task, "sent", task.getInputData().get("message"));
  }

  static TaskResult done(Task task, String key, Object value) {
    TaskResult result = new TaskResult(task).addOutputData(key, value).log("set " + key);
    result.setStatus(TaskResult.Status.COMPLETED);
    return result;
  }

  public static void main(String[] args) throws Exception {
    String key = System.getenv("CONDUCTOR_AUTH_KEY");
    ConductorClient client =
        key == null ? new ConductorClient(args[0]) : new ApiClient(args[0], key, System.getenv("CONDUCTOR_AUTH_SECRET"));
    ObjectMapper json = new ObjectMapper();
    WorkflowDef def = json.readValue(new File(args[1]), WorkflowDef.class);

    MetadataClient metadata = new MetadataClient(client);
    metadata.registerTaskDefs(List.of(new TaskDef("queryWeather"), new TaskDef("sendMessage")));
    metadata.registerWorkflowDef(def);

    List<Worker> workers =
        List.of(Worker.create("queryWeather", Weather::queryWeather), Worker.create("sendMessage", Weather::sendMessage));
    new TaskRunnerConfigurer.Builder(new TaskClient(client), workers).withThreadCount(2).build().init();

    WorkflowClient workflows = new WorkflowClient(client);
    for (String city : List.of("广州", "湖南")) {
      String id =
          workflows.startWorkflow(new StartWorkflowRequest().withName(def.getName()).withInput(Map.of("city", city)));
      while (!workflows.getWorkflow(id, false).getStatus().isTerminal()) Thread.sleep(50);
      Workflow run = workflows.getWorkflow(id, true);
      Object found = workflows.search("workflowId=" + id).getResults().get(0).getStatus();
      System.out.println("RUN " + json.writeValueAsString(Map.of("id", id, "output", run.getOutput(), "found", found)));
    }
    System.exit(0);
  }
}
