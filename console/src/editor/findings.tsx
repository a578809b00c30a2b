import { CircleAlert, CircleCheck, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { useWords } from "../shell/preferences.ts";
import { editorWords } from "../words/editor.ts";
import { type Check, describe } from "./checking.ts";

/** Lists what the server has found. Each line leads to its task. */
export function Findings({ check, onChoose }: { check: Check; onChoose: (ref?: string) => void }): ReactNode {
  const t = useWords(editorWords);
  const { findings, isCurrent, error } = check;
  return (
    <div className="findings" role="status" aria-label={t.check} aria-busy={!isCurrent}>
      {findings.map((finding, index) => (
        <button
          key={index}
          type="button"
          className="row"
          data-tone={finding.isWarning ? "amber" : "red"}
          onClick={() => onChoose(finding.ref)}
        >
          {finding.isWarning ? <TriangleAlert /> : <CircleAlert />}
          <span>
            <strong>{finding.ref ?? t.workflow}</strong> {describe(finding)}
          </span>
        </button>
      ))}
      {findings.length === 0 && (
        <div className="row muted" data-tone={error ? "amber" : "green"}>
          {error ? <TriangleAlert /> : <CircleCheck />}
          {error ? t.checkFailed(error.message) : t.noProblems}
        </div>
      )}
    </div>
  );
}
