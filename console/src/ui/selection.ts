import { useState } from "react";
import { useLocation } from "react-router";

export interface RowSelection {
  keys: ReadonlySet<string>;
  onChange: (keys: Set<string>) => void;
}

const NONE: ReadonlySet<string> = new Set();

/** The ticked rows of a table. Another page or filter starts with none, so that nothing unseen is acted on. */
export function useRowSelection(): RowSelection {
  const { search } = useLocation();
  const [ticked, setTicked] = useState({ search, keys: NONE });
  if (ticked.search !== search) setTicked({ search, keys: NONE });
  return { keys: ticked.keys, onChange: (keys) => setTicked({ search, keys }) };
}
