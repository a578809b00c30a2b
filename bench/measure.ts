const REPEATS = Number(process.env.REPEATS ?? 3);

export function percentile(samples: readonly number[], share: number): number {
  return samples.toSorted((a, b) => a - b)[Math.ceil(samples.length * share) - 1] ?? NaN;
}

const shown = (value: number): string => value.toLocaleString("en", { maximumSignificantDigits: 3 });

/** Prints the median and the range, and gives the median. */
export function report(label: string, samples: readonly number[], unit: string): number {
  const median = percentile(samples, 0.5);
  const range = samples.length > 1 ? ` (${shown(Math.min(...samples))} to ${shown(Math.max(...samples))})` : "";
  console.log(`  ${label.padEnd(56)} ${shown(median)} ${unit}${range}`);
  return median;
}

/** Takes the measures in turn, several times over, so that a change in the machine's mood meets them all. */
export async function inTurn<T>(...measures: (() => Promise<T>)[]): Promise<T[][]> {
  const samples = measures.map((): T[] => []);
  for (let round = 0; round < REPEATS; round++) {
    for (const [index, measure] of measures.entries()) samples[index]?.push(await measure());
  }
  return samples;
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export async function inFlight(width: number, total: number, act: (index: number) => Promise<unknown>): Promise<void> {
  let next = 0;
  const lane = async (): Promise<void> => {
    while (next < total) await act(next++);
  };
  await Promise.all(Array.from({ length: width }, lane));
}
