/** JSONPath in the dialect of Jayway's library, which Conductor's definitions are written in. */

export { parsePath } from "./json-path/parse.ts";
export { readPath } from "./json-path/read.ts";
export type { Path } from "./json-path/syntax.ts";
