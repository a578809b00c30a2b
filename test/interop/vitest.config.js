import { defineConfig } from "vitest/config";

export default defineConfig({
  // The first run downloads the clients, and files take turns as they share those.
  test: { include: ["test/interop/*.interop.ts"], testTimeout: 300_000, hookTimeout: 60_000, maxWorkers: 1 },
});
