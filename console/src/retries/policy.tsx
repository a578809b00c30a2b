/** A scene's retry policy, in words. */
import type { ReactNode } from "react";
import type { RetrySceneView } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { formatDuration } from "../ui/time.tsx";
import { sceneWords } from "../words/scenes.ts";
import { uiWords } from "../words/ui.ts";

type Props = { scene: RetrySceneView };

export function BackoffName({ scene: { backoff } }: Props): ReactNode {
  const t = useWords(sceneWords);
  if (Array.isArray(backoff)) return backoff.join(", ");
  const { type, min, max, factor = 2, cronExpression } = backoff;
  const details = {
    EXPONENTIAL: `${min ?? "10s"} – ${max ?? "1h"}, ×${String(factor)}`,
    RANDOM: `${min ?? "0s"} – ${max}`,
    CRON: cronExpression,
  };
  return `${t.backoffs[type]} · ${details[type]}`;
}

export function RateName({ scene: { rateLimit } }: Props): ReactNode {
  const t = useWords(sceneWords);
  const { units } = useWords(uiWords);
  return rateLimit && t.rate(rateLimit.count, formatDuration(rateLimit.seconds * 1000, units));
}
