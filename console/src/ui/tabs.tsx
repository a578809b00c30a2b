import { type KeyboardEvent, type ReactNode, useId } from "react";
import { Badge } from "./badge.tsx";
import { useParam } from "./url-state.ts";

export interface Tab {
  id: string;
  label: string;
  count?: number;
  /** Mounted only while its tab is chosen. */
  content: ReactNode;
}

/** The chosen tab is kept in the address, under `param`. */
export function Tabs({ label, tabs, param = "tab" }: { label: string; tabs: Tab[]; param?: string }): ReactNode {
  const id = useId();
  const [wanted, choose] = useParam(param, tabs[0]?.id);
  const chosen = tabs.find((tab) => tab.id === wanted) ?? tabs[0];

  function onKeyDown({ key, currentTarget }: KeyboardEvent, index: number): void {
    const next = { ArrowLeft: index - 1, ArrowRight: (index + 1) % tabs.length, Home: 0, End: -1 }[key];
    if (next === undefined) return;
    const button = [...(currentTarget.parentElement?.querySelectorAll("button") ?? [])].at(next);
    button?.focus();
    button?.click();
  }

  return (
    <div className="tabs stack">
      <div className="tab-list" role="tablist" aria-label={label}>
        {tabs.map((tab, index) => (
          <button
            key={tab.id}
            id={id + tab.id}
            type="button"
            role="tab"
            aria-selected={tab === chosen}
            tabIndex={tab === chosen ? 0 : -1}
            onClick={() => choose(tab.id)}
            onKeyDown={(event) => onKeyDown(event, index)}
          >
            {tab.label}
            {tab.count !== undefined && <Badge>{tab.count}</Badge>}
          </button>
        ))}
      </div>
      <div key={chosen?.id} className="tab-panel stack" role="tabpanel" aria-labelledby={id + chosen?.id}>
        {chosen?.content}
      </div>
    </div>
  );
}
