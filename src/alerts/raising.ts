/** Takes a step's facts to the outboxes of those who asked for them, in the commit of that step. */
import type { Fact } from "../engine/facts.ts";
import { type Deciding, need } from "../engine/needs.ts";
import type { Step } from "../engine/step.ts";
import type { Rule } from "../model/alert.ts";
import { groupOf } from "../model/owner.ts";
import { cut } from "../model/payload.ts";
import { LIMITS } from "../model/limits.ts";
import { FAMILIES, type Tidings, episodeKey } from "./episodes.ts";
import { alertOf, covers, isAddressed, silenceOf } from "./matching.ts";
import { outboxId } from "./outbox.ts";

function wants(rule: Rule, fact: Fact): boolean {
  if (fact.isForNamed && !rule.names) return false;
  const occasions = fact.recovered
    ? (FAMILIES.find((family) => family.includes(fact.occasion)) ?? [])
    : [fact.occasion];
  return occasions.some((occasion) => covers(rule, occasion === fact.occasion ? fact : { ...fact, occasion }));
}

function* raise(step: Step, fact: Fact, rules: readonly Rule[]): Deciding {
  const { namespace } = fact;
  const alert = alertOf(fact, step.now);
  alert.reason &&= cut(alert.reason, LIMITS.reasonCharacters);
  const episode = fact.isForNamed ? undefined : episodeKey(alert);
  for (const recipient of yield* need(({ definitions }) => definitions.all(namespace, "alertRecipient"))) {
    if (!rules.some((rule) => isAddressed(rule, recipient))) continue;
    const id = outboxId(namespace, recipient.name);
    // Nearly every success follows another, and must not cost a step of the outbox.
    if (fact.recovered && !(episode && (yield* need(({ rows }) => rows.part(id, episode))))) continue;
    const silences = yield* need(({ definitions }) => definitions.all(namespace, "alertSilence"));
    const owner = { namespace, group: groupOf(recipient) };
    const data: Tidings = { owner, alert, episode, silence: silenceOf(silences, fact, step.now) };
    step.send("outboxes", id, { event: "tell", data });
  }
}

export function* raiseAlerts(step: Step): Deciding {
  const { facts } = step.changes;
  for (const namespace of new Set(facts.map((fact) => fact.namespace))) {
    const rules = yield* need(({ definitions }) => definitions.all(namespace, "alertRule"));
    for (const fact of rules.length > 0 ? facts : []) {
      const wanting = rules.filter((rule) => fact.namespace === namespace && wants(rule, fact));
      if (wanting.length > 0) yield* raise(step, fact, wanting);
    }
  }
}
