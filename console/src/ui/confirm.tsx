import type { ReactNode } from "react";
import { createStore, useStore } from "../shell/store.ts";
import { FormDialog } from "./dialog.tsx";

export interface Question {
  title: string;
  /** What will happen, and what cannot be undone. */
  body: ReactNode;
  /** The button's label: a verb. */
  verb: string;
  /** For a step that destroys nothing, so that its button is not red. */
  harmless?: boolean;
}

const asked = createStore<(Question & { resolve: (isConfirmed: boolean) => void }) | undefined>(undefined);

export function confirm(question: Question): Promise<boolean> {
  asked.get()?.resolve(false);
  return new Promise((resolve) => asked.set({ ...question, resolve }));
}

export function Confirmations(): ReactNode {
  const question = useStore(asked);
  if (!question) return null;

  const answer = (isConfirmed: boolean) => (): void => {
    asked.set(undefined);
    question.resolve(isConfirmed);
  };
  return (
    <FormDialog
      title={question.title}
      submitLabel={question.verb}
      danger={!question.harmless}
      onSubmit={answer(true)}
      onClose={answer(false)}
    >
      <div className="muted">{question.body}</div>
    </FormDialog>
  );
}
