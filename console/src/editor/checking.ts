/** The server checks the draft as it changes, so the editor has no rules of its own to keep in step. */
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api } from "../api.ts";
import type { FieldProblem } from "../drafts/binding.ts";
import { parsePath, startsWith } from "../drafts/json-paths.ts";
import { ClientError, type JsonObject, type Problem, type WorkflowDefInput, stringifyJson } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { editorWords } from "../words/editor.ts";
import { stepsOf } from "./references.ts";

const PAUSE_MS = 300;

/** It names its task by reference, and its field from there, so that it stays put while tasks move. */
export interface Finding extends FieldProblem {
  ref?: string;
  isWarning: boolean;
}

export interface Check {
  findings: Finding[];
  /** The findings are about the draft as it is now. */
  isCurrent: boolean;
  /** Why the server could not check it. */
  error: Error | null;
}

function placed(definition: JsonObject, problems: readonly Problem[], isWarning: boolean): Finding[] {
  const steps = stepsOf(definition);
  return problems.map(({ path: text, message }) => {
    const path = parsePath(text);
    const step = steps.findLast((candidate) => startsWith(path, candidate.path));
    return { ref: step?.ref, path: path.slice(step?.path.length), message, isWarning };
  });
}

async function findingsOf(definition: JsonObject): Promise<Finding[]> {
  try {
    const { warnings } = await api().workflows.validate(definition as unknown as WorkflowDefInput);
    return placed(definition, warnings, true);
  } catch (error) {
    if (!(error instanceof ClientError) || error.code !== "INVALID") throw error;
    const { validationErrors, message } = error;
    return placed(definition, validationErrors.length > 0 ? validationErrors : [{ path: "", message }], false);
  }
}

export function useCheck(definition: JsonObject): Check {
  const t = useWords(editorWords);
  const [checked, setChecked] = useState(definition);
  useEffect(() => {
    const timer = setTimeout(setChecked, PAUSE_MS, definition);
    return () => clearTimeout(timer);
  }, [definition]);

  const { data, error, isFetching } = useQuery({
    queryKey: ["draft-check", stringifyJson(checked)],
    // Without a name the server would stop there, and say nothing of the tasks.
    queryFn: () => findingsOf({ ...checked, name: checked.name || "unnamed" }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const naming = definition.name ? [] : [{ path: ["name"], message: t.needsName, isWarning: false }];
  return { findings: [...naming, ...(data ?? [])], isCurrent: checked === definition && !isFetching, error };
}

export const describe = ({ path, message }: Finding): string =>
  path.length > 0 ? `${path.join(".").replace(/^inputParameters\./, "")}: ${message}` : message;
