/** Started directly, with no queue between, and with its steps in this process. */
import { DBOS } from "@dbos-inc/dbos-sdk";
import { type Payload, ownCourse, race } from "./racing.ts";

const course = ownCourse();

const w3 = DBOS.registerWorkflow(
  async (input: Payload): Promise<Payload> => {
    let payload = input;
    for (const name of ["s0", "s1", "s2"]) payload = await DBOS.runStep(() => Promise.resolve(payload), { name });
    return payload;
  },
  { name: "w3" },
);

DBOS.setConfig({
  name: "bench",
  systemDatabaseUrl: course.address,
  systemDatabasePoolSize: 20,
  enableOTLP: false,
  logLevel: "error",
});
await DBOS.launch();
// It refuses to be called as a method.
const play = (payload: Payload): Promise<Payload> => w3(payload);
process.send?.(await race(course, { start: play, outputOf: (output) => Promise.resolve(output), play }));
