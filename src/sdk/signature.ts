/** The name of a task or a job, with the types of its input and output. Workers and workflows share it. */
export interface Signature<Input, Output> {
  readonly name: string;
  /** Never set: it only carries the types. */
  readonly types?: (input: Input) => Output;
}

export function signature<Input extends object, Output = void>(name: string): Signature<Input, Output> {
  return { name };
}

export function nameOf(named: string | { name: string }): string {
  return typeof named === "string" ? named : named.name;
}
