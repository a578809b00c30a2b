import { GitCompare, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useNavigate } from "react-router";
import { api } from "../api.ts";
import { paths } from "../paths.ts";
import type { WorkflowDef, WorkflowVersion } from "../sdk.ts";
import { Allowed } from "../session/session.ts";
import { useWords } from "../shell/preferences.ts";
import { useAction } from "../ui/action.ts";
import { IconButton } from "../ui/button.tsx";
import { Select } from "../ui/form.tsx";
import { Card } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";
import { useParam } from "../ui/url-state.ts";
import { uiWords } from "../words/ui.ts";
import { workflowWords } from "../words/workflows.ts";
import { useWorkflow } from "./queries.ts";
import { VersionDiff } from "./version-diff.tsx";

interface Props {
  workflow: WorkflowDef;
  versions: WorkflowVersion[];
}

function Changes({ workflow: { name, version }, versions }: Props): ReactNode {
  const t = useWords(workflowWords);
  const shown = Math.max(
    1,
    versions.findIndex((other) => other.version === version),
  );
  const [from, setFrom] = useParam("from", String(versions[shown - 1]?.version));
  const [to, setTo] = useParam("to", String(versions[shown]?.version));
  const before = useWorkflow(name, Number(from));
  const after = useWorkflow(name, Number(to));
  const options = versions.map((other) => ({ value: String(other.version), label: `v${other.version}` }));

  const choice = (
    <>
      <Select aria-label={t.compareFrom} options={options} value={from} onChange={setFrom} />
      <span aria-hidden>→</span>
      <Select aria-label={t.compareTo} options={options} value={to} onChange={setTo} />
    </>
  );
  return (
    <Card flush title={t.changes} actions={choice} className="scrolls">
      <Loaded query={before}>
        {(a) => <Loaded query={after}>{(b) => <VersionDiff before={a} after={b} />}</Loaded>}
      </Loaded>
    </Card>
  );
}

export function VersionsTab({ workflow, versions }: Props): ReactNode {
  const t = useWords(workflowWords);
  const ui = useWords(uiWords);
  const navigate = useNavigate();
  const { name } = workflow;

  const remove = useAction({
    call: (version: number) => api().workflows.delete(name, version),
    confirm: (version) => ({ title: t.deleteTitle(name, version), body: t.deleteBody, verb: ui.delete }),
    done: (_, version) => t.deleted(name, version),
    onDone: () =>
      navigate(versions.length > 1 ? paths.workflow(name) : "/workflows", { replace: true, flushSync: true }),
  });

  return (
    <div className="workflow-split">
      {versions.length > 1 ? (
        <Changes {...{ workflow, versions }} />
      ) : (
        <Card flush>
          <Empty icon={GitCompare} tone="grey" title={t.onlyVersion} hint={t.onlyVersionHint} />
        </Card>
      )}
      <Card flush className="scrolls">
        <Table
          label={t.versions}
          rows={versions.toReversed()}
          keyOf={({ version }) => String(version)}
          empty={null}
          columns={[
            { header: t.version, cell: ({ version }) => <Link to={paths.workflow(name, version)}>v{version}</Link> },
            { header: ui.updated, cell: ({ createTime, updateTime }) => <Time at={updateTime || createTime} /> },
            {
              header: ui.actions,
              hidesHeader: true,
              end: true,
              cell: ({ version }) => (
                <Allowed to="define" group={workflow.group}>
                  <IconButton
                    small
                    icon={Trash2}
                    label={t.deleteVersion(version)}
                    onClick={() => remove.run(version)}
                  />
                </Allowed>
              ),
            },
          ]}
        />
      </Card>
    </div>
  );
}
