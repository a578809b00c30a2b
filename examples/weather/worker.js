// Both workers of the example, on Conductor's own JavaScript SDK.
import { OrkesClients, TaskHandler, worker } from "@io-orkes/conductor-javascript";

const TEMPERATURES = new Map([
  ["广州", 38],
  ["湖南", 18],
]);

worker({ taskDefName: "queryWeather" })(async ({ inputData: { city } }) =>
  TEMPERATURES.has(city)
    ? { status: "COMPLETED", outputData: { temperature: TEMPERATURES.get(city) } }
    : { status: "FAILED_WITH_TERMINAL_ERROR", reasonForIncompletion: `There is no weather station in ${city}` },
);

worker({ taskDefName: "sendMessage" })(async ({ inputData: { message } }) => {
  console.log(`Sending: ${message}`);
  return { status: "COMPLETED", outputData: { sent: message } };
});

const clients = await OrkesClients.from({ serverUrl: process.env.CONDUCTOR_SERVER_URL ?? "http://127.0.0.1:8080/api" });
await new TaskHandler({ client: clients.getClient(), scanForDecorated: true }).startWorkers();
