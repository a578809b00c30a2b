/** Fields that are bound to a place in a draft. Emptying one removes its key. */
import { type ReactNode, useState } from "react";
import { listIn } from "../graph/outline.ts";
import { type Json, stringifyJson, toText } from "../sdk.ts";
import { CheckField, NumberField, SelectField, TextAreaField, TextField, readNames } from "../ui/form.tsx";
import type { Binding } from "./binding.ts";

export interface Bound {
  of: Binding;
  label: string;
  hint?: ReactNode;
  placeholder?: string;
}

const shown = ({ value }: Binding): string => toText(value ?? "");

/** Keeps text as it was typed, for as long as the value is the one that it led to. */
export function useTyped(
  of: Binding,
  print: (value: Json | undefined) => string,
  read: (text: string) => Json | undefined,
): [text: string, onType: (text: string) => void] {
  const [typed, setTyped] = useState<string>();
  const isCurrent = typed !== undefined && stringifyJson([read(typed)]) === stringifyJson([of.value]);
  function onType(text: string): void {
    setTyped(text);
    of.type(read(text));
  }
  return [isCurrent ? typed : print(of.value), onType];
}

export function Text({
  of,
  ...field
}: Bound & { mono?: boolean; readOnly?: boolean; suggestions?: readonly string[] }): ReactNode {
  return (
    <TextField {...field} problem={of.problem} value={shown(of)} onChange={(text) => of.type(text || undefined)} />
  );
}

/** Text that may have several lines: prose, or with `mono` a script. */
export function Lines({ of, ...field }: Bound & { mono?: boolean }): ReactNode {
  return (
    <TextAreaField {...field} problem={of.problem} value={shown(of)} onChange={(text) => of.type(text || undefined)} />
  );
}

export function Count({ of, ...field }: Bound): ReactNode {
  const value = of.value == null ? undefined : Number(of.value);
  return <NumberField {...field} problem={of.problem} value={value} onChange={of.type} />;
}

export function Flag({ of, usually = false, ...field }: Bound & { usually?: boolean }): ReactNode {
  const value = of.value == null ? usually : shown(of).toLowerCase() === "true";
  const onChange = (isOn: boolean): void => of.set(isOn === usually ? undefined : isOn);
  return <CheckField {...field} problem={of.problem} value={value} onChange={onChange} />;
}

export const optionsOf = (labels: Record<string, string>): { value: string; label: string }[] =>
  Object.entries(labels).map(([value, label]) => ({ value, label }));

export function Choice({
  of,
  options,
  usually = "",
  ...field
}: Bound & { options: Record<string, string>; usually?: string }): ReactNode {
  const value = shown(of) || usually;
  return <SelectField {...field} options={optionsOf(options)} problem={of.problem} value={value} onChange={of.set} />;
}

function namesOrNothing(text: string): string[] | undefined {
  const names = readNames(text);
  return names.length > 0 ? names : undefined;
}

/** A list of names, typed with commas between them. */
export function Names({ of, ...field }: Bound): ReactNode {
  const [text, onType] = useTyped(of, (value) => listIn(value).join(", "), namesOrNothing);
  return <TextField mono {...field} problem={of.problem} value={text} onChange={onType} />;
}
