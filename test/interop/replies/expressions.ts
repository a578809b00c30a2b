import type { Scenario } from "./player.ts";
import { inline, simple, task, toEnd } from "./tasks.ts";

const input = {
  n: 5,
  s: "héllo 广州",
  k: "a",
  none: null,
  o: { a: 1, "x.y": 2, "k-1": 3 },
  l: [1, 2, 3, 4],
  rows: [
    { id: 1, tag: "tea", lines: [1] },
    { id: 2, tag: "coffee", lines: [1, 2] },
    { id: 3, lines: [] },
  ],
};

/** Each text is its own key in the run's output. `I` is short for the run's input. */
const resolves = (...texts: string[]): Scenario => {
  const outputParameters = Object.fromEntries(texts.map((text) => [text, text.replaceAll("{I", "{workflow.input")]));
  return toEnd([task("NOOP", "noop")], "", { input, outputParameters });
};

const scripts = (...sources: string[]): Scenario => {
  const tasks = sources.map((source, index) =>
    inline(`s${index}`, source, { v: "${workflow.input}" }, { optional: true }),
  );
  return async (player) => {
    const run = await player.until(await player.start(tasks, { input }), ({ status }) => status !== "RUNNING");
    for (const [index, { status, outputData }] of run.tasks.entries()) {
      player.note(sources[index], status === "COMPLETED" ? outputData : "error");
    }
  };
};

const jq = (queryExpression: string) =>
  task("JSON_JQ_TRANSFORM", "jq", { rows: "${workflow.input.rows}", queryExpression });

export const expressions: Record<string, Scenario> = {
  "whole and embedded values": resolves(
    "${I.n}",
    "n=${I.n}",
    " ${I.n}",
    "${I.s}!",
    "${I.o}",
    "${I.none}",
    "${I.nope.x}",
    "v=${I.nope}",
    "${I.n}${I.k}",
    "${I.o.${I.k}}",
    "$${I.n}",
    "${}",
    "$ {I.n}",
  ),
  "an object or a list inside a string": resolves("v=${I.rows[0]}", "v=${I.l}"),
  "keys, indexes and slices": resolves(
    "${I.o['x.y']}",
    "${I.o.k-1}",
    "${I.o['a','k-1']}",
    "${I.l[0]}",
    "${I.l[-1]}",
    "${I.l[9]}",
    "${I.l.0}",
    "${I.l[0,2]}",
    "${I.l[1:3]}",
    "${I.l[-2:]}",
    "${I.l[:2]}",
    "${I.rows[*].id}",
    "${I.rows[*].tag}",
    "${I.rows..id}",
    "${I.nope[*]}",
    "${I.n.x}",
  ),
  filters: resolves(
    "${I.rows[?(@.id > 1)].id}",
    "${I.rows[?(@.tag)].id}",
    "${I.rows[?(@.tag == 'tea')].id}",
    "${I.rows[?(@.tag != 'tea')].id}",
    "${I.rows[?(@.id == '1')].id}",
    "${I.rows[?(@.id > 1 && @.tag)].id}",
    "${I.rows[?(@.id in [1,3])].id}",
    "${I.rows[?(@.tag =~ /T.*/i)].id}",
    "${I.rows[?(@.lines size 2)].id}",
    "${I.rows[?(@.lines empty true)].id}",
    "${I.rows[?(@.id > 9)]}",
  ),
  "path functions": resolves(
    "${I.l.length()}",
    "${I.l.size()}",
    "${I.o.length()}",
    "${I.l.sum()}",
    "${I.l.min()}",
    "${I.l.max()}",
    "${I.l.avg()}",
    "${I.l.first()}",
    "${I.l.last()}",
    "${I.l.index(1)}",
    "${I.rows[0].keys()}",
    "${I.rows[*].lines.length()}",
  ),
  "path functions on a string or on several matches": resolves(
    "${I.s.length()}",
    "${I.rows[*].id.sum()}",
    "${I.rows[?(@.id > 1)].length()}",
    "${I.rows..id.length()}",
  ),
  "the run's and a task's own fields": toEnd(
    [
      simple("a", { x: 1, own: "${CPEWF_TASK_ID}" }),
      simple("b", {
        run: [
          "workflowId",
          "workflowType",
          "version",
          "schemaVersion",
          "status",
          "correlationId",
          "parentWorkflowId",
          "variables",
        ].map((key) => `\${workflow.${key}}`),
        task: [
          "input",
          "output",
          "status",
          "taskId",
          "taskType",
          "taskDefName",
          "referenceTaskName",
          "retryCount",
          "pollCount",
          "iteration",
          "workerId",
          "startTime",
          "endTime",
        ].map((key) => `\${a.${key}}`),
        later: "${c.output.by}",
      }),
      simple("c"),
    ],
    "a b c",
    { request: { correlationId: "c1" } },
  ),
  "input templates": toEnd(
    [
      simple(
        "a",
        { own: 1, empty: "${workflow.input.nope}", w: "${workflow.input}" },
        {},
        { inputTemplate: { own: 0, empty: "fallback", more: "${workflow.input.n}" } },
      ),
    ],
    "a",
    { input: { n: 1, blank: null }, inputTemplate: { n: 2, m: 3, blank: 4 } },
  ),
  "a workflow's input template with no input": toEnd([simple("a", { w: "${workflow.input}" })], "a", {
    inputTemplate: { m: 3 },
  }),
  "script results": scripts(
    "1 + 1",
    "1 / 4",
    "'a' + $.v.n",
    "if ($.v.n > 1) { true; } else { false; }",
    "undefined",
    "null",
    "({a: [1, {b: 2}]})",
    "(function () { return $.v.o.a; })()",
    "$.v.l.length",
    "$.v.l.map(x => x * 2)",
    "$.v.l.filter(x => x > 2)",
    "JSON.stringify($.v.l)",
    "JSON.stringify($.v.rows[0].lines)",
    "Object.keys($.v.rows[2]).sort()",
    "Array.isArray($.v.l)",
    "$.v.nope === undefined",
    "$.v.s.toUpperCase()",
    "$.v.nope.x",
    "throw new Error('no')",
  ),
  "Java's methods in scripts": scripts(
    "$.v.l.size()",
    "$.v.o.get('a')",
    "$.v.o.containsKey('a')",
    "$.v.l.isEmpty()",
    "$.v.l.get(0)",
    "$.v.k.equals('a')",
  ),
  "jq with one result": toEnd([jq("[.rows[].id] | add")], "", { input }),
  "jq with several results": toEnd([jq(".rows[] | {id}")], "", { input }),
  "jq with no result": toEnd([jq(".rows[] | select(.id > 9)")], "", { input }),
  async "numbers keep their digits"(player) {
    await player.define("flow", [task("NOOP", "noop")], {
      outputParameters: {
        id: "${workflow.input.id}",
        d: "${workflow.input.d}",
        text: "x${workflow.input.id} ${workflow.input.d}",
      },
    });
    const id = await player.must("POST /workflow/@@flow", '{"id": 1873456789012345677, "d": 1.0}');
    await player.until(id, ({ status }) => status === "COMPLETED");
    const { text } = await player.send(`GET /workflow/${id}/status?includeOutput=true`);
    player.note("output", text.match(/"(id|d|text)":[^,}]*/g).toSorted());
  },
};
