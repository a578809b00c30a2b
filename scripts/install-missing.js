// Runs before anything is installed, so it is plain JavaScript and uses only what Node ships.
import { execSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

const read = (path) => JSON.parse(readFileSync(path, "utf8"));

function isInstalled([folder, { version, optional }]) {
  const manifest = `${folder}/package.json`;
  return folder === "" || (existsSync(manifest) ? read(manifest).version === version : optional);
}

if (!Object.entries(read("package-lock.json").packages).every(isInstalled)) {
  execSync("npm ci --include=dev --no-audit --no-fund", { stdio: "inherit" });
}
