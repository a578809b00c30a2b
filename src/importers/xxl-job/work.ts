/** What an XXL-JOB job runs: a handler, or source that the admin keeps (GLUE). Both run on its executors. */
import { GLUE_HANDLER } from "../../model/job.ts";
import type { Fields } from "../fields.ts";
import type { Draft, Findings } from "../findings.ts";

export function workOf(row: Fields, findings: Findings): Draft {
  const glueType = row.text("glue_type") ?? "BEAN";
  const params = row.text("executor_param");
  row.ignore("executor_handler", "glue_source");
  findings.note("Start the server with --xxl-job, and give the executors its address: http://HOST:8080/xxl-job-admin");
  if (glueType !== "BEAN")
    return {
      handler: GLUE_HANDLER,
      input: { params: params ?? "", glueType, glueSource: row.text("glue_source") ?? "" },
    };
  return { handler: row.required("executor_handler"), input: params === undefined ? undefined : { params } };
}
