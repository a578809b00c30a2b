import type { ReactNode } from "react";
import type { EventOutcome, EventRecord } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { Badge, type Tone } from "../ui/badge.tsx";
import { RunLink } from "../ui/sentence.tsx";
import { eventWords } from "../words/events.ts";

export const REFRESH_MS = 3000;

const TONES: Partial<Record<EventOutcome, Tone>> = {
  HANDLED: "green",
  QUEUED: "blue",
  FAILED: "red",
  DROPPED: "amber",
};

export const canReplay = ({ outcome }: EventRecord): boolean => outcome === "FAILED" || outcome === "DROPPED";

export function OutcomeBadge({ outcome }: { outcome: EventOutcome }): ReactNode {
  return <Badge tone={TONES[outcome]}>{useWords(eventWords).outcomes[outcome]}</Badge>;
}

export function StartedRuns({ ids = [] }: { ids?: string[] }): ReactNode {
  return ids.map((id) => (
    <span key={id}>
      <RunLink id={id} />{" "}
    </span>
  ));
}
