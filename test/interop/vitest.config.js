import { defineConfig } from "vitest/config";

export default defineConfig({
  // The first run downloads the clients.
  test: { include: ["test/interop/*.interop.ts"], testTimeout: 300_000, hookTimeout: 60_000, maxWorkers: 2 },
});
