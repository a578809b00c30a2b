const MEGABYTE = 1024 * 1024;

/** Every hard limit. `docs/limits.md` lists them for users. */
export const LIMITS = {
  bodyBytes: 32 * MEGABYTE,
  payloadCharacters: 10 * MEGABYTE,
  variablesCharacters: 256 * 1024,
  jsonDepth: 256,
  nameCharacters: 255,
  reasonCharacters: 500,
  operatorDepth: 32,
  tasksInRun: 200_000,
  forkWidth: 50_000,
  runDepth: 64,
  earlyUpdates: 100,
  logLinesPerTask: 10_000,
  logLineCharacters: 16_384,
  httpResponseBytes: 8 * MEGABYTE,
  pageSize: 5000,
  searchHits: 10_000,
  bulkItems: 1000,
  pollCount: 1000,
  pollTimeoutMs: 5000,
} as const;
