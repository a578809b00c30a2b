// Runs before anything is installed, so it is plain JavaScript and uses only what Node ships.
import { execSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

const packagesOf = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, "utf8")).packages : {});

// npm's record of what it installed, since a package's own manifest may misstate its version.
const installed = packagesOf("node_modules/.package-lock.json");

function isInstalled([folder, { version, optional }]) {
  return folder === "" || (existsSync(`${folder}/package.json`) ? installed[folder]?.version === version : optional);
}

if (!Object.entries(packagesOf("package-lock.json")).every(isInstalled)) {
  execSync("npm ci --include=dev --no-audit --no-fund", { stdio: "inherit" });
}
