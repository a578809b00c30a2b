/** The settings that shape the graph: a switch's cases, a fork's branches, and what a join waits for. */
import { Plus, X } from "lucide-react";
import type { ReactNode } from "react";
import type { Draft } from "../drafts/draft.ts";
import type { Bound } from "../drafts/fields.tsx";
import { withKeyRenamed, withValue } from "../drafts/json-paths.ts";
import { NameAdder, NameInput } from "../drafts/name-input.tsx";
import { Group } from "../drafts/pairs.tsx";
import { type Branch, type Step, listIn, objectIn, textIn } from "../graph/outline.ts";
import { useWords } from "../shell/preferences.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { CheckField } from "../ui/form.tsx";
import { draftWords } from "../words/drafts.ts";
import { editorWords } from "../words/editor.ts";
import { withCaseRenamed } from "./dag-edits.ts";
import { withJoinsKept } from "./edits.ts";

type Props = Bound & { draft: Draft; step: Step };

function RemoveBranch({ draft, branch, name }: { draft: Draft; branch: Branch; name: string }): ReactNode {
  const remove = (): void =>
    draft.change((before) => ({ value: withJoinsKept(before, withValue(before, branch.path, undefined)) }));
  return <IconButton small icon={X} label={useWords(draftWords).remove(name)} onClick={remove} />;
}

export function Cases({ of, draft, step, ...field }: Props): ReactNode {
  const t = useWords(draftWords);
  const cases = objectIn(of.value);
  const taken = Object.keys(cases);
  const rename = (from: string, to: string): void =>
    draft.change((before) => {
      const renamed = withValue(before, [...step.path, "decisionCases"], withKeyRenamed(cases, from, to));
      return { value: withCaseRenamed(renamed, step, from, to) };
    });
  return (
    <Group {...field} problem={of.problem}>
      {step.branches.map(
        ({ case: key, ...branch }, index) =>
          typeof key === "string" && (
            <div key={index} className="branch-row">
              <NameInput
                hidesLabel
                label={t.nameOf(key)}
                name={key}
                taken={taken}
                onName={(name) => rename(key, name)}
              />
              <RemoveBranch draft={draft} branch={branch} name={key} />
            </div>
          ),
      )}
      <NameAdder group={field.label} taken={taken} onName={(name) => of.at(name).set([])} />
    </Group>
  );
}

export function Branches({ of, draft, step, ...field }: Props): ReactNode {
  const t = useWords(editorWords);
  return (
    <Group {...field} problem={of.problem}>
      {step.branches.map((branch, index) => (
        <div key={index} className="row">
          <span className="grow clip">
            {t.branch(index + 1)} <span className="muted">{branch.steps.map(({ ref }) => ref).join(" → ")}</span>
          </span>
          <RemoveBranch draft={draft} branch={branch} name={t.branch(index + 1)} />
        </div>
      ))}
      <Button small icon={Plus} onClick={() => of.at(step.branches.length).set([])}>
        {t.addBranch}
      </Button>
    </Group>
  );
}

export function Joined({ of, candidates, ...field }: Bound & { candidates: readonly string[] }): ReactNode {
  const joined = listIn(of.value).map(textIn);
  return (
    <Group {...field} problem={of.problem}>
      {[...new Set([...candidates, ...joined])].map((ref) => (
        <CheckField
          key={ref}
          label={ref}
          value={joined.includes(ref)}
          onChange={(isOn) => of.set(isOn ? [...joined, ref] : joined.filter((other) => other !== ref))}
        />
      ))}
    </Group>
  );
}
