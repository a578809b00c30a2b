import { createStore } from "../shell/store.ts";

/** Whether the server has asked for a log-in. */
export const locked = createStore(false);

let logins = 0;

export function unlock(): void {
  logins++;
  locked.set(false);
}

export const fetchOrLock: typeof fetch = async (...request) => {
  const before = logins;
  const response = await fetch(...request);
  // A slow call may have left with the cookie of the session before.
  if (response.status === 401 && before === logins) locked.set(true);
  return response;
};
