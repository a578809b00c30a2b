import type { ReactNode } from "react";
import type { Binding } from "../drafts/binding.ts";
import { Count, Flag, Text } from "../drafts/fields.tsx";
import type { JsonObject } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { CheckField, type Labelled } from "../ui/form.tsx";
import { Card } from "../ui/page.tsx";
import { handlerWords } from "../words/event-handlers.ts";

const KEY = "${order.id}";

interface RuleProps extends Labelled {
  of: Binding;
  /** What it holds when it is turned on. */
  blank: JsonObject;
  children: ReactNode;
}

function Rule({ of, blank, children, ...words }: RuleProps): ReactNode {
  const isOn = of.value != null;
  return (
    <div className="stack tight" role="group" aria-label={words.label}>
      <CheckField {...words} value={isOn} onChange={(turnsOn) => of.set(turnsOn ? blank : undefined)} />
      {isOn && <div className="columns">{children}</div>}
    </div>
  );
}

/** The rules by which a handler survives repeats and storms, in the order in which an event meets them. */
export function FlowCard({ of: { at } }: { of: Binding }): ReactNode {
  const t = useWords(handlerWords).flow;
  return (
    <Card title={t.title}>
      <Rule of={at("dedupe")} {...t.dedupe} blank={{}}>
        <Text mono of={at("dedupe", "key")} label={t.key} hint={t.orMessageId} placeholder={KEY} />
        <Count of={at("dedupe", "windowSeconds")} label={t.window} placeholder="86400" />
      </Rule>
      <Rule of={at("debounce")} {...t.debounce} blank={{ seconds: 10 }}>
        <Text mono of={at("debounce", "key")} label={t.key} hint={t.orAllAlike} placeholder={KEY} />
        <Count of={at("debounce", "seconds")} label={t.quiet} />
        <Count of={at("debounce", "maxSeconds")} label={t.longest} />
      </Rule>
      <Rule of={at("orderBy")} {...t.orderBy} blank={{}}>
        <Text mono of={at("orderBy", "key")} label={t.key} hint={t.orSources} placeholder={KEY} />
        <Text mono of={at("orderBy", "time")} label={t.time} hint={t.orSources} placeholder="${updatedAt}" />
        <Flag of={at("orderBy", "dropOlder")} label={t.dropOlder} />
      </Rule>
      <Rule of={at("rateLimit")} {...t.rateLimit} blank={{ count: 10 }}>
        <Count of={at("rateLimit", "count")} label={t.count} />
        <Count of={at("rateLimit", "seconds")} label={t.per} placeholder="1" />
      </Rule>
      <Count of={at("maxBacklog")} {...t.maxBacklog} placeholder="100000" />
    </Card>
  );
}
