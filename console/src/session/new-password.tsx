import type { ReactNode } from "react";
import { useWords } from "../shell/preferences.ts";
import { TextField } from "../ui/form.tsx";
import { sessionWords } from "../words/session.ts";

interface Typed {
  password: string;
  again: string;
}

export function checkRepeated({ password, again }: Typed, t: typeof sessionWords.en): void {
  if (password !== again) throw new Error(t.passwordsDiffer);
}

interface Props {
  label: string;
  hint?: string;
  required: boolean;
  value: Typed;
  onChange: (value: Typed) => void;
}

/** Typed twice, as a slip in the only admin's password would lock everyone out. */
export function NewPasswordFields({ label, hint, required, value, onChange }: Props): ReactNode {
  const t = useWords(sessionWords);
  const both = { required, type: "password", autoComplete: "new-password" };
  return (
    <div className="columns">
      <TextField
        {...both}
        minLength={8}
        label={label}
        hint={hint ?? t.passwordHint}
        value={value.password}
        onChange={(password) => onChange({ ...value, password })}
      />
      <TextField {...both} label={t.again} value={value.again} onChange={(again) => onChange({ ...value, again })} />
    </div>
  );
}
