/** For `describe.skipIf`. In CI nothing is skipped, so whatever is missing there fails its suite. */
export function lacks(isPresent: unknown, what: string): boolean {
  if (isPresent || process.env.CI === "true") return false;
  console.warn(`Skipping the tests that need ${what}`);
  return true;
}
