/** npm passes a signal on to a child that has had it from the terminal already, so a second one changes nothing. */
export function stopSignal(): Promise<string> {
  return new Promise((resolve) => {
    for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => resolve(name));
  });
}
