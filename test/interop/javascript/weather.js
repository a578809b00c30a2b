import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { getTaskContext, OrkesClients, TaskHandler, worker } from "@io-orkes/conductor-javascript";

const [api, workflowFile] = process.argv.slice(2);
const temperatures = { 广州: 38, 湖南: 18 };

function done(key, value) {
  getTaskContext().addLog(`set ${key}`);
  return { status: "COMPLETED", outputData: { [key]: value } };
}

worker({ taskDefName: "queryWeather", registerTaskDef: true })(async (task) =>
  done("temperature", temperatures[task.inputData.city]),
);
worker({ taskDefName: "sendMessage", registerTaskDef: true })(async (task) => done("sent", task.inputData.message));

const clients = await OrkesClients.from({ serverUrl: api });
const definition = JSON.parse(readFileSync(workflowFile, "utf8"));
await clients.getMetadataClient().registerWorkflowDef(definition);

const handler = new TaskHandler({ client: clients.getClient(), scanForDecorated: true });
await handler.startWorkers();

const workflows = clients.getWorkflowClient();
for (const city of Object.keys(temperatures)) {
  const id = await workflows.startWorkflow({ name: definition.name, input: { city } });
  while ((await workflows.getExecution(id)).status === "RUNNING") await setTimeout(50);
  const { output } = await workflows.getExecution(id);
  const { results } = await workflows.search(0, 1, `workflowId=${id}`, "*");
  console.log("RUN", JSON.stringify({ id, output, found: results[0].status }));
}
await handler.stopWorkers();
clients.getClient().stopBackgroundRefresh();
