import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Repeat2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../api.ts";
import type { JsonObject, RetryItem } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { ActionDialog } from "../ui/action-dialog.tsx";
import { SearchBox, TextField } from "../ui/form.tsx";
import { JsonField } from "../ui/json-editor.tsx";
import { Card } from "../ui/page.tsx";
import { Segmented } from "../ui/segmented.tsx";
import { useSettled } from "../ui/settled.ts";
import { Empty, Loaded, NoMatches } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";
import { useFilter, usePaging } from "../ui/url-state.ts";
import { runWords } from "../words/run.ts";
import { runsWords } from "../words/runs.ts";
import { sceneWords } from "../words/scenes.ts";
import { uiWords } from "../words/ui.ts";
import { ItemActions } from "./item-actions.tsx";
import { ItemBadge, useItemDialog } from "./item-dialog.tsx";
import { REFRESH_MS } from "./queries.ts";

const STATUSES = Object.keys(sceneWords.en.statuses) as RetryItem["status"][];

export function AddItemDialog({ scene, onClose }: { scene: string; onClose: () => void }): ReactNode {
  const t = useWords(sceneWords);
  const { input: label } = useWords(runWords);
  const [key, setKey] = useState("");
  const [input, setInput] = useState<JsonObject>({});
  const call = (): Promise<RetryItem> => api().retryScenes.items.add(scene, { key: key.trim() || undefined, input });
  return (
    <ActionDialog title={t.addItem} submitLabel={t.add} {...{ call, onClose }}>
      <TextField label={t.key} hint={t.keyHint} placeholder="order-1042" value={key} onChange={setKey} />
      <JsonField label={label} value={input} onChange={setInput} />
    </ActionDialog>
  );
}

export const lastErrorOf = ({ lastError }: RetryItem): ReactNode => (
  <span className="muted" title={lastError}>
    {lastError}
  </span>
);

export function Items({ scene }: { scene: string }): ReactNode {
  const t = useWords(sceneWords);
  const ui = useWords(uiWords);
  const runs = useWords(runsWords);
  const [typed, setKey] = useFilter("key");
  const [wanted, setStatus] = useFilter("status");
  const filter = { key: useSettled(typed.trim()) || undefined, status: STATUSES.find((status) => status === wanted) };
  const paging = usePaging();
  const { start, size } = paging;
  const query = useQuery({
    queryKey: ["retry-items", scene, filter, start],
    queryFn: () => api().retryScenes.items.list(scene, { ...filter, start, size }),
    refetchInterval: REFRESH_MS,
    placeholderData: keepPreviousData,
  });
  const [dialog, keyCell] = useItemDialog(query.data?.results);

  const columns: Column<RetryItem>[] = [
    { header: t.key, share: 20, cell: keyCell },
    { header: runs.status, cell: ({ status }) => <ItemBadge status={status} /> },
    { header: t.attempts, end: true, cell: ({ attempts }) => attempts },
    { header: t.nextAttempt, cell: ({ nextAttemptTime }) => <Time relative at={nextAttemptTime} /> },
    { header: t.lastError, share: 28, cell: lastErrorOf },
    { header: t.added, cell: ({ createTime }) => <Time relative at={createTime} /> },
    { header: ui.actions, hidesHeader: true, end: true, cell: (item) => <ItemActions item={item} /> },
  ];
  const empty =
    filter.key || filter.status || start > 0 ? (
      <NoMatches />
    ) : (
      <Empty icon={Repeat2} title={t.noItems} hint={t.noItemsHint} />
    );
  return (
    <>
      <div className="row wrap">
        <SearchBox label={t.findKey} value={typed} onChange={setKey} />
        <Segmented
          label={runs.status}
          value={wanted}
          onChange={setStatus}
          options={[{ value: "", label: runs.all }, ...STATUSES.map((value) => ({ value, label: t.statuses[value] }))]}
        />
      </div>
      <Card flush>
        <Loaded query={query}>
          {({ results, ...hits }) => (
            <Table
              label={t.items}
              rows={results}
              keyOf={({ id }) => id}
              pages={{ paging, ...hits }}
              {...{ columns, empty }}
            />
          )}
        </Loaded>
      </Card>
      {dialog}
    </>
  );
}
