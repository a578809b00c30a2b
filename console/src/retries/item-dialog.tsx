/** One retry item, with each of its attempts and that attempt's log. */
import "../run/run.css";
import "./retries.css";

import { Ban, Check, LoaderCircle, MailX, Pause } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useOutline, useTask } from "../run/queries.ts";
import { TaskLogs } from "../run/task-logs.tsx";
import type { RetryItem, TaskOutline } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { Badge, StatusBadge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { JsonView } from "../ui/json-view.tsx";
import { Facts } from "../ui/page.tsx";
import { RunLink } from "../ui/sentence.tsx";
import { Loaded, Notice } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { runWords } from "../words/run.ts";
import { runsWords } from "../words/runs.ts";
import { sceneWords } from "../words/scenes.ts";
import { uiWords } from "../words/ui.ts";

const ATTEMPTS_AT_ONCE = 20;
const LOOKS = {
  RUNNING: { tone: "blue", icon: LoaderCircle },
  SUSPENDED: { tone: "amber", icon: Pause },
  COMPLETED: { tone: "green", icon: Check },
  DEAD: { tone: "red", icon: MailX },
  DISCARDED: { tone: "grey", icon: Ban },
} as const;

export function ItemBadge({ status }: Pick<RetryItem, "status">): ReactNode {
  return <Badge {...LOOKS[status]}>{useWords(sceneWords).statuses[status]}</Badge>;
}

type AttemptProps = { runId: string; task: TaskOutline };

function AttemptLog({ runId, task }: AttemptProps): ReactNode {
  const { worker } = useWords(runWords);
  return (
    <Loaded query={useTask(runId, task)}>
      {({ taskId, workerId, reasonForIncompletion }) => (
        <>
          {reasonForIncompletion && <Notice tone="grey">{reasonForIncompletion}</Notice>}
          <Facts facts={[[worker, workerId]]} />
          <TaskLogs taskId={taskId} status={task.status} />
        </>
      )}
    </Loaded>
  );
}

function Attempt({
  number,
  opensAtFirst,
  ...props
}: AttemptProps & { number: number; opensAtFirst: boolean }): ReactNode {
  const t = useWords(sceneWords);
  const [isOpen, setOpen] = useState(opensAtFirst);
  const { status, startTime } = props.task;
  return (
    <details className="disclosure attempt" open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        {t.attempt(number)} <StatusBadge status={status} /> {startTime > 0 && <Time at={startTime} />}
      </summary>
      <div className="stack tight">{isOpen && <AttemptLog {...props} />}</div>
    </details>
  );
}

/** Newest first. */
function Attempts({ runId, tasks }: { runId: string; tasks: TaskOutline[] }): ReactNode {
  const { showMore } = useWords(uiWords);
  const [limit, setLimit] = useState(ATTEMPTS_AT_ONCE);
  const telling = tasks.findLast(({ startTime }) => startTime > 0);
  return (
    <>
      {tasks
        .slice(-limit)
        .toReversed()
        .map((task, index) => (
          <Attempt
            key={task.number}
            {...{ runId, task }}
            number={tasks.length - index}
            opensAtFirst={task === telling}
          />
        ))}
      {tasks.length > limit && <Button onClick={() => setLimit(limit * 5)}>{showMore(tasks.length - limit)}</Button>}
    </>
  );
}

function ItemDialog({ item, onClose }: { item: RetryItem; onClose: () => void }): ReactNode {
  const t = useWords(sceneWords);
  const r = useWords(runWords);
  const runs = useWords(runsWords);
  const outline = useOutline(item.workflowId);
  const payloads = [[r.input, item.input] as const, ...(item.output ? [[r.output, item.output] as const] : [])];
  return (
    <Dialog wide title={item.key} onClose={onClose}>
      <Facts
        across
        facts={[
          [runs.status, <ItemBadge status={item.status} />],
          [t.added, <Time at={item.createTime} />],
          [t.nextAttempt, item.nextAttemptTime && <Time at={item.nextAttemptTime} />],
          [r.ended, item.endTime && <Time at={item.endTime} />],
          [t.replays, item.replays > 0 && item.replays],
          [runs.run, <RunLink id={item.workflowId} />],
        ]}
      />
      {payloads.map(([label, value]) => (
        <div key={label} className="stack tight">
          <h3>{label}</h3>
          <JsonView {...{ label, value }} />
        </div>
      ))}
      <div className="stack tight">
        <h3>{t.attempts}</h3>
        <Loaded query={outline}>{({ tasks }) => <Attempts runId={item.workflowId} tasks={tasks} />}</Loaded>
      </div>
    </Dialog>
  );
}

/** Opens an item of a list. It follows the list, and stays open if the item leaves it. */
export function useItemDialog(
  listed: readonly RetryItem[] = [],
): [dialog: ReactNode, keyCell: (item: RetryItem) => ReactNode] {
  const [opened, setOpened] = useState<RetryItem>();
  const current = listed.find(({ id }) => id === opened?.id);
  if (current && current !== opened) setOpened(current);
  const keyCell = (item: RetryItem): ReactNode => (
    <button
      type="button"
      className="item-key clip"
      title={item.key}
      aria-haspopup="dialog"
      onClick={() => setOpened(item)}
    >
      {item.key}
    </button>
  );
  return [opened && <ItemDialog item={opened} onClose={() => setOpened(undefined)} />, keyCell];
}
