/** The server stores its reasons in English. One that no pattern matches is shown as it is. */
export function translating(patterns: [RegExp, string][]): (reason: string) => string {
  return (reason) => {
    const found = patterns.find(([pattern]) => pattern.test(reason));
    return found ? reason.replace(...found) : reason;
  };
}
