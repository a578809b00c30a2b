import com.fasterxml.jackson.databind.ObjectMapper;
import com.netflix.conductor.client.http.MetadataClient;
import com.netflix.conductor.client.http.WorkflowClient;
import com.netflix.conductor.client.worker.Worker;
import com.netflix.conductor.common.metadata.tasks.Task;
import com.netflix.conductor.common.metadata.tasks.TaskDef;
import com.netflix.conductor.common.metadata.tasks.TaskResult;
import com.netflix.conductor.common.metadata.workflow.StartWorkflowRequest;
import com.netflix.conductor.common.metadata.workflow.WorkflowDef;
import com.netflix.conductor.common.run.Workflow;
import com.sun.jersey.api.client.ClientRequest;
import com.sun.jersey.api.client.ClientResponse;
import com.sun.jersey.api.client.config.DefaultClientConfig;
import com.sun.jersey.api.client.filter.ClientFilter;
import java.io.File;
import java.util.List;
import java.util.Map;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Spring Boot finds the two Worker beans and polls for them. */
@Configuration(proxyBeanMethods = false)
@EnableAutoConfiguration
public class Weather {
  static final Map<String, Integer> TEMPERATURES = Map.of("广州", 38, "湖南", 18);

  @Bean
  Worker queryWeather() {
    return Worker.create(
        "queryWeather", task -> done(task, "temperature", TEMPERATURES.get(task.getInputData().get("city"))));
  }

  @Bean
  Worker sendMessage() {
    return Worker.create("sendMessage", task -> done(task, "sent", task.getInputData().get("message")));
  }

  static TaskResult done(Task task, String key, Object value) {
    TaskResult result = new TaskResult(task).addOutputData(key, value).log("set " + key);
    result.setStatus(TaskResult.Status.COMPLETED);
    return result;
  }

  static TaskDef taskDef(String name) {
    TaskDef def = new TaskDef(name);
    def.setOwnerEmail("weather@example.com");
    return def;
  }

  /** For defining and starting only. The workers send no token. */
  static ClientFilter token() {
    return new ClientFilter() {
      @Override
      public ClientResponse handle(ClientRequest request) {
        String token = System.getenv("CONDUCTOR_AUTH_SECRET");
        if (token != null) request.getHeaders().add("X-Authorization", token);
        return getNext().handle(request);
      }
    };
  }

  public static void main(String[] args) throws Exception {
    String api = args[0] + "/";
    ObjectMapper json = new ObjectMapper();
    WorkflowDef def = json.readValue(new File(args[1]), WorkflowDef.class);

    MetadataClient metadata = new MetadataClient(new DefaultClientConfig(), null, new ClientFilter[] {token()});
    metadata.setRootURI(api);
    metadata.registerTaskDefs(List.of(taskDef("queryWeather"), taskDef("sendMessage")));
    metadata.registerWorkflowDef(def);

    SpringApplication.run(Weather.class, "--conductor.client.root-uri=" + api, "--conductor.client.thread-count=2");

    WorkflowClient workflows = new WorkflowClient(new DefaultClientConfig(), null, new ClientFilter[] {token()});
    workflows.setRootURI(api);
    for (String city : List.of("广州", "湖南")) {
      String id =
          workflows.startWorkflow(new StartWorkflowRequest().withName(def.getName()).withInput(Map.of("city", city)));
      while (!workflows.getWorkflow(id, false).getStatus().isTerminal()) Thread.sleep(50);
      Workflow run = workflows.getWorkflow(id, true);
      Object found = workflows.search("workflowId=" + id).getResults().get(0).getStatus();
      System.out.println("RUN " + json.writeValueAsString(Map.of("id", id, "output", run.getOutput(), "found", found)));
    }
    // A plain exit would wait out the ten seconds that this client gives its idle threads.
    Runtime.getRuntime().halt(0);
  }
}
