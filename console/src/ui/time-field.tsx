import { type ReactNode, useState } from "react";
import { type Labelled, TextField } from "./form.tsx";
import { formatTime } from "./time.tsx";

export const readerZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
export const ZONES = ["UTC", ...Intl.supportedValuesOf("timeZone")];

interface Props extends Labelled {
  value: number | undefined;
  onChange: (value: number | undefined) => void;
  required?: boolean;
}

const timeIn = (text: string): number | undefined => new Date(text).getTime() || undefined;

/** A time in the reader's zone. */
export function TimeField({ value, onChange, ...field }: Props): ReactNode {
  // A year passes through 0002 and 0020 while it is typed, and must not be rewritten on the way.
  const [typed, setTyped] = useState("");
  const text = timeIn(typed) === value ? typed : value ? formatTime(value).replace(" ", "T") : "";
  return (
    <TextField
      type="datetime-local"
      step={1}
      max="2199-12-31T23:59:59"
      value={text}
      onChange={(next) => {
        setTyped(next);
        onChange(timeIn(next));
      }}
      {...field}
    />
  );
}
