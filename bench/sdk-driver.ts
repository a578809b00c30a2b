import { contendersAt, startWorkers } from "./by-sdk.ts";
import { ownCourse, race } from "./peers/racing.ts";

const course = ownCourse<{ work: "w3" | "job" }>();
await startWorkers(course);
process.send?.(await race(course, (await contendersAt(course))[course.work]));
