/** Every error code that a client can see, with its HTTP status. Codes are stable; messages are not. */
const STATUS_BY_CODE = {
  INVALID: 400,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  METHOD_NOT_ALLOWED: 405,
  ALREADY_EXISTS: 409,
  WRONG_STATE: 409,
  TOO_LARGE: 413,
  TOO_SLOW: 422,
  OVERLOADED: 429,
  INTERNAL: 500,
  UNAVAILABLE: 503,
  DISK_FULL: 507,
} as const;

export type ErrorCode = keyof typeof STATUS_BY_CODE;

/** One thing that is wrong with a request, and where. */
export interface Problem {
  path: string;
  message: string;
}

/** An expected failure, worded for the user. Anything else that is thrown is a bug. */
export class DownbeatError extends Error {
  override readonly name: string = "DownbeatError";
  readonly code: ErrorCode;
  readonly problems: readonly Problem[];

  constructor(code: ErrorCode, message: string, problems: readonly Problem[] = []) {
    super(message);
    this.code = code;
    this.problems = problems;
  }

  get status(): number {
    return STATUS_BY_CODE[this.code];
  }

  get retryable(): boolean {
    return this.code === "OVERLOADED" || this.code === "UNAVAILABLE";
  }
}

const MAX_PROBLEMS_SHOWN = 20;

export function invalid(problems: readonly Problem[]): DownbeatError {
  const shown = problems.slice(0, MAX_PROBLEMS_SHOWN);
  const sentences = shown.map(({ path, message }) => (path ? `${path}: ${message}` : message));
  return new DownbeatError("INVALID", `Validation failed. ${sentences.join("; ")}`, shown);
}

export function notFound(kind: string, name: string): DownbeatError {
  return new DownbeatError("NOT_FOUND", `${kind} '${name}' not found`);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
