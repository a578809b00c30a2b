import type { ReactNode } from "react";
import { useJobNames } from "../jobs/queries.ts";
import { GroupFilter } from "../session/groups.tsx";
import { useWords } from "../shell/preferences.ts";
import { Button } from "../ui/button.tsx";
import { CheckField, SearchBox, Select } from "../ui/form.tsx";
import { Segmented } from "../ui/segmented.tsx";
import { TimeField } from "../ui/time-field.tsx";
import { useSetParams } from "../ui/url-state.ts";
import { runsWords } from "../words/runs.ts";
import { uiWords } from "../words/ui.ts";
import { useWorkflowNames } from "../workflows/queries.ts";
import { FAILURES, FILTER_KEYS, type Filters } from "./filters.ts";

export function FilterBar({ filters }: { filters: Filters }): ReactNode {
  const t = useWords(runsWords);
  const { statuses } = useWords(uiWords);
  const setParams = useSetParams();
  const workflows = [...useWorkflowNames(), ...useJobNames()].map((name) => ({ value: name, label: name }));
  const set = (changes: Parameters<typeof setParams>[0]): void => setParams({ ...changes, page: undefined });
  const range = filters.from || filters.to ? "custom" : filters.range;

  return (
    <div className="stack filter-bar">
      <div className="row wrap">
        <SearchBox label={t.search} value={filters.q} onChange={(q) => set({ q })} />
        <Select
          aria-label={t.workflow}
          options={[{ value: "", label: t.allWorkflows }, ...workflows]}
          value={filters.workflow}
          onChange={(workflow) => set({ workflow })}
        />
        <GroupFilter value={filters.group} onChange={(group) => set({ group })} />
        <Select
          aria-label={t.started}
          options={[
            { value: "", label: t.anyTime },
            ...Object.entries(t.ranges).map(([value, label]) => ({ value, label })),
          ]}
          value={range}
          onChange={(value) => set({ range: value, from: undefined, to: undefined })}
        />
        <Segmented
          label={t.status}
          value={filters.status}
          onChange={(status) => set({ status })}
          options={[
            { value: "", label: t.all },
            { value: "RUNNING", label: statuses.RUNNING },
            { value: FAILURES, label: statuses.FAILED },
            { value: "COMPLETED", label: statuses.COMPLETED },
            { value: "PAUSED", label: statuses.PAUSED },
            { value: "TERMINATED", label: statuses.TERMINATED },
          ]}
        />
      </div>
      {range === "custom" && (
        <div className="row wrap">
          <TimeField
            label={t.from}
            value={Number(filters.from) || undefined}
            onChange={(from) => set({ from, range })}
          />
          <TimeField label={t.to} value={Number(filters.to) || undefined} onChange={(to) => set({ to, range })} />
        </div>
      )}
    </div>
  );
}

/** For the page's head. */
export function MoreFilters({ filters }: { filters: Filters }): ReactNode {
  const t = useWords(runsWords);
  const setParams = useSetParams();
  const clear = (): void => setParams(Object.fromEntries([...FILTER_KEYS, "page"].map((key) => [key, undefined])));
  return (
    <>
      {Object.values(filters).some(Boolean) && (
        <Button kind="quiet" onClick={clear}>
          {t.clearFilters}
        </Button>
      )}
      <CheckField
        label={t.topLevelOnly}
        value={Boolean(filters.top)}
        onChange={(isOn) => setParams({ top: isOn ? 1 : undefined, page: undefined })}
      />
    </>
  );
}
