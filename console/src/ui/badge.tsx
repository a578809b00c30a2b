import {
  Ban,
  Check,
  Clock,
  Hourglass,
  LoaderCircle,
  type LucideIcon,
  Pause,
  SkipForward,
  TriangleAlert,
  X,
} from "lucide-react";
import type { ReactNode } from "react";
import type { RunStatus, TaskStatus } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { uiWords } from "../words/ui.ts";

/** A value of `data-tone`: see tokens.css. */
export type Tone = "grey" | "accent" | "green" | "red" | "blue" | "amber" | "teal" | "pink";

/** Each status has a shape as well as a colour. */
export const STATUS_LOOKS: Record<RunStatus | TaskStatus, { tone: Tone; icon: LucideIcon }> = {
  RUNNING: { tone: "blue", icon: LoaderCircle },
  IN_PROGRESS: { tone: "blue", icon: LoaderCircle },
  SCHEDULED: { tone: "blue", icon: Clock },
  PAUSED: { tone: "amber", icon: Pause },
  COMPLETED: { tone: "green", icon: Check },
  COMPLETED_WITH_ERRORS: { tone: "amber", icon: TriangleAlert },
  FAILED: { tone: "red", icon: X },
  FAILED_WITH_TERMINAL_ERROR: { tone: "red", icon: X },
  TIMED_OUT: { tone: "red", icon: Hourglass },
  TERMINATED: { tone: "grey", icon: Ban },
  CANCELED: { tone: "grey", icon: Ban },
  SKIPPED: { tone: "grey", icon: SkipForward },
};

export function Badge({
  tone = "grey",
  icon: Icon,
  children,
}: {
  tone?: Tone;
  icon?: LucideIcon;
  children: ReactNode;
}): ReactNode {
  return (
    <span className="badge" data-tone={tone}>
      {Icon && <Icon className={Icon === LoaderCircle ? "spin" : undefined} />}
      {children}
    </span>
  );
}

export function StatusBadge({ status }: { status: RunStatus | TaskStatus }): ReactNode {
  return <Badge {...STATUS_LOOKS[status]}>{useWords(uiWords).statuses[status]}</Badge>;
}
