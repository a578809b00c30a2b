// Builds the console, unless no source has changed since the last build.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const tree = (folder) => [folder, ...readdirSync(folder, { recursive: true }).map((name) => join(folder, name))];

const sources = ["package-lock.json", ...["console", "src/sdk", "src/model"].flatMap(tree)];
const built = modified("dist/console/index.html");

if (sources.some((path) => modified(path) >= built)) {
  // Under a test runner NODE_ENV is "test", which would bundle React's development build.
  process.env.NODE_ENV = "production";
  const { build } = await import("vite");
  await build({ configFile: "console/vite.config.js", configLoader: "native", logLevel: "warn" });
}
