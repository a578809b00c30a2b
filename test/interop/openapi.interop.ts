/** Schemathesis against every route of the OpenAPI document. `FUZZ=seed+rounds` plays another round, or a longer one. */
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { useDatabases } from "../support/databases.ts";
import { ServerProcess } from "../support/server-process.ts";
import { CACHE, lacksPython, run, works } from "./clients.ts";

const [seed, rounds] = (process.env.FUZZ ?? "1+1").split("+").map(Number);
const VENV = join(CACHE, "schemathesis");
const CALLS_NOBODY = ["--outbound-deny", "0.0.0.0/0,::/0"];

describe.skipIf(lacksPython())("schemathesis", () => {
  const newDatabase = useDatabases(process.env.FUZZ_ON as any);

  test("finds no server error, hang or crash", { timeout: 600_000 * rounds! }, async () => {
    if (!works(join(VENV, "bin/schemathesis"), "--version")) {
      await run("python3", ["-m", "venv", "--clear", VENV]);
      await run(join(VENV, "bin/pip"), ["install", "--quiet", "schemathesis==4.32.5"]);
    }
    // It stays open when the fuzzer makes a user.
    const args = ["--db", await newDatabase(), "--insecure-no-auth", ...CALLS_NOBODY];
    const server = new ServerProcess(args, {}, ["--import", join(import.meta.dirname, "no-names.js")]);
    onTestFinished(async () => {
      await server.kill();
    });
    const url = await server.ready;
    const options = `--checks not_a_server_error --phases fuzzing --mode all --max-examples ${5 * rounds!} --seed ${seed}
      --request-timeout 30 --generation-database none --suppress-health-check all --no-color --max-redirects 0`;
    const printed = await run(
      join(VENV, "bin/schemathesis"),
      [
        "--config-file",
        join(import.meta.dirname, "schemathesis.toml"),
        "run",
        `${url}/openapi.json`,
        ...options.split(/\s+/),
      ],
      {},
      500_000 * rounds!,
    );

    expect(Number(/Tested: (\d+)/.exec(printed)?.[1])).toBeGreaterThan(200);
    expect(server.log.filter(({ level }) => level === "error" || level >= 50)).toEqual([]);
    expect((await fetch(`${url}/health`)).status).toBe(200);
  });
});
