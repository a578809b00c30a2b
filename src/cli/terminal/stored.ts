import { ClientError } from "../../sdk/index.ts";

/** What a read gives, or nothing if there is no such thing. */
export async function ifStored<T>(read: Promise<T>): Promise<T | undefined> {
  try {
    return await read;
  } catch (error) {
    if (error instanceof ClientError && error.code === "NOT_FOUND") return undefined;
    throw error;
  }
}
