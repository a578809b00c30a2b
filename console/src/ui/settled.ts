import { useEffect, useState } from "react";

const PAUSE_MS = 200;

/** A text that is being typed, once the typing has paused: for what is sent to the server. */
export function useSettled(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(setSettled, PAUSE_MS, text);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}
