import { structuredPatch } from "diff";
import { Equal, GitCompare } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import type { WorkflowDef } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { Empty } from "../ui/states.tsx";
import { workflowWords } from "../words/workflows.ts";
import { printDefinition } from "./defaults.ts";

const CONTEXT_LINES = 4;
const GIVE_UP_MS = 2000;

interface Line {
  sign: string;
  text: string;
  before?: number;
  after?: number;
}

/** Every line of both texts, in runs that alternate between changed and unchanged. */
function compare(before: string, after: string): Line[][] | undefined {
  const patch = structuredPatch("", "", `${before}\n`, `${after}\n`, "", "", {
    context: Infinity,
    timeout: GIVE_UP_MS,
  });
  if (!patch) return undefined;
  const runs: Line[][] = [];
  const seen = { before: 0, after: 0 };
  for (const line of patch.hunks[0]?.lines ?? []) {
    const sign = line.charAt(0);
    const last = runs.at(-1);
    const numbered = {
      sign,
      text: line.slice(1),
      before: sign === "+" ? undefined : ++seen.before,
      after: sign === "-" ? undefined : ++seen.after,
    };
    if (last && (last[0]?.sign === " ") === (sign === " ")) last.push(numbered);
    else runs.push([numbered]);
  }
  return runs;
}

function Lines({ lines }: { lines: Line[] }): ReactNode {
  return lines.map(({ sign, text, before, after }) => {
    const Text = sign === "+" ? "ins" : sign === "-" ? "del" : "span";
    return (
      <div key={`${before} ${after}`} className="diff-line" data-tone={{ "+": "green", "-": "red" }[sign]}>
        <i>{before}</i>
        <i>{after}</i>
        <b>{sign}</b>
        <Text>{text}</Text>
      </div>
    );
  });
}

function Run({ lines }: { lines: Line[] }): ReactNode {
  const t = useWords(workflowWords);
  const [isOpen, setOpen] = useState(false);
  const hidden = lines.length - 2 * CONTEXT_LINES;
  if (isOpen || hidden < 3 || lines[0]?.sign !== " ") return <Lines lines={lines} />;
  return (
    <>
      <Lines lines={lines.slice(0, CONTEXT_LINES)} />
      <button type="button" className="diff-gap" onClick={() => setOpen(true)}>
        {t.sameLines(hidden)}
      </button>
      <Lines lines={lines.slice(-CONTEXT_LINES)} />
    </>
  );
}

export function VersionDiff({ before, after }: { before: WorkflowDef; after: WorkflowDef }): ReactNode {
  const t = useWords(workflowWords);
  const runs = useMemo(() => {
    const print = (workflow: WorkflowDef): string => printDefinition({ ...workflow, version: undefined });
    return compare(print(before), print(after));
  }, [before, after]);

  if (!runs) return <Empty icon={GitCompare} tone="grey" title={t.tooDifferent} />;
  if (runs.length === 0) return <Empty icon={Equal} tone="grey" title={t.same} />;
  return (
    <div className="diff">
      {runs.map((lines, index) => (
        <Run key={`${before.version} ${after.version} ${index}`} lines={lines} />
      ))}
    </div>
  );
}
