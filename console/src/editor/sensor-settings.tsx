import type { ReactNode } from "react";
import type { Binding } from "../drafts/binding.ts";
import { Count, Lines, Text, optionsOf } from "../drafts/fields.tsx";
import { Pairs } from "../drafts/pairs.tsx";
import { Value } from "../drafts/value-input.tsx";
import { objectIn } from "../graph/outline.ts";
import type { JsonObject } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { SelectField } from "../ui/form.tsx";
import { dagWords } from "../words/dag.ts";
import { settingWords } from "../words/settings.ts";

const BLANKS: JsonObject = { http: {}, file: "", sql: {}, event: {} };

export function SensorSettings({ inputs }: { inputs: Binding }): ReactNode {
  const t = useWords(dagWords).sensor;
  const { url, headers } = useWords(settingWords);
  const { at } = inputs;
  const kind = Object.keys(BLANKS).find((key) => at(key).value != null) ?? "http";

  function choose(chosen: string): void {
    const { [kind]: _details, ...rest } = objectIn(inputs.value);
    inputs.set({ [chosen]: BLANKS[chosen] ?? null, ...rest });
  }

  return (
    <>
      <SelectField label={t.kind.label} options={optionsOf(t.kind.options)} value={kind} onChange={choose} />
      {kind === "http" && (
        <>
          <Value of={at("http", "uri")} {...url} placeholder="https://" />
          <Pairs of={at("http", "headers")} {...headers} />
        </>
      )}
      {kind === "file" && <Value keepsKey of={at("file")} {...t.file} />}
      {kind === "sql" && (
        <>
          <Text of={at("sql", "database")} {...t.database} />
          <Lines mono of={at("sql", "query")} {...t.query} />
          <Value of={at("sql", "parameters")} {...t.parameters} />
        </>
      )}
      {kind === "event" && (
        <>
          <Text mono of={at("event", "name")} {...t.event} placeholder="webhook:paid" />
          <Text mono of={at("event", "keyPath")} {...t.keyPath} placeholder="order.id" />
          <Value of={at("event", "key")} {...t.key} />
          <Count of={at("event", "lookBackSeconds")} {...t.lookBack} placeholder="0" />
        </>
      )}
      <Lines mono of={at("condition")} {...t.condition} />
      {at("condition").value != null && <Pairs of={at("values")} {...t.values} />}
      <Value of={at("intervalSeconds")} {...t.interval} placeholder="10" />
      <Value of={at("timeoutSeconds")} {...t.timeout} placeholder="86400" />
    </>
  );
}
