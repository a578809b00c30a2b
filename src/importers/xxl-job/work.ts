/** What an XXL-JOB job runs: a handler, or source that the admin keeps (GLUE). */
import type { Fields } from "../fields.ts";
import type { Draft, Findings } from "../findings.ts";

const GLUE_HANDLER = "xxl-job:glue";
/** A script gets its parameter, its shard's index and the number of shards. */
const ARGUMENTS = 'set -- "${DOWNBEAT_INPUT_PARAMS-}" "$DOWNBEAT_SHARD_INDEX" "$DOWNBEAT_SHARD_TOTAL"';
/** A command, and the variable with its parameter, must each fit in one of Linux's arguments. */
const MAX_BYTES = 100_000;

function whyNoCommand(type: string, source: string, params: string): string | undefined {
  if (type !== "GLUE_SHELL") return `${type} is not a shell script`;
  if (/\$\{?0|BASH_SOURCE/.test(source)) return "The script uses the name of its own file";
  if (/[\r\0]/.test(source)) return "The script holds carriage returns or NUL";
  return Buffer.byteLength(source + params) > MAX_BYTES ? "The script is too long for a command" : undefined;
}

export function workOf(row: Fields, findings: Findings): Draft {
  const glueType = row.text("glue_type") ?? "BEAN";
  const params = row.text("executor_param");
  const input = params === undefined ? undefined : { params };
  row.ignore("executor_handler", "glue_source");
  if (glueType === "BEAN") {
    findings.note(
      "Each XXL-JOB handler needs a worker of its group that serves its name; its parameter is input.params.",
    );
    return { handler: row.required("executor_handler"), input };
  }
  const glueSource = row.text("glue_source") ?? "";
  const reason = whyNoCommand(glueType, glueSource, params ?? "");
  if (reason) {
    findings.warn(row.placeOf(), `${reason}, so the job needs the XXL-JOB gateway, which does not exist yet`);
    return { handler: GLUE_HANDLER, input: { params: params ?? "", glueType, glueSource } };
  }
  findings.warn(row.placeOf(), "The script becomes a command: it runs on a worker of its group, not on the executor");
  return { command: `${ARGUMENTS}\n${glueSource}`, shell: "bash", stdin: "", input };
}
