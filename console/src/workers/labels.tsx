import type { ReactNode } from "react";
import { Badge } from "../ui/badge.tsx";

export function LabelBadges({ labels = {} }: { labels?: Record<string, string> }): ReactNode {
  return (
    <span className="row wrap">
      {Object.entries(labels).map(([name, value]) => (
        <Badge key={name}>{`${name}=${value}`}</Badge>
      ))}
    </span>
  );
}
