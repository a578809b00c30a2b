/** Schedules as the nodes of a graph, laid out below those that they wait for. */
import type { Line } from "../graph/edges.tsx";
import { type Box, type Point, layer } from "../graph/layers.ts";
import { NODE } from "../graph/layout.ts";
import type { ScheduleDependency, ScheduleView } from "../sdk.ts";

interface Dependency extends ScheduleDependency {
  downstream: string;
}

export interface MapNode extends Point {
  name: string;
  /** Nothing for one that is only named. */
  schedule?: ScheduleView;
}

export interface ScheduleMap extends Box {
  nodes: MapNode[];
  lines: (Line & Point)[];
}

export function dependenciesAmong(schedules: readonly ScheduleView[]): Dependency[] {
  return schedules.flatMap(({ name, dependsOn = [] }) => dependsOn.map((one) => ({ ...one, downstream: name })));
}

export const namesIn = (dependencies: readonly Dependency[]): string[] =>
  [...new Set(dependencies.flatMap(({ schedule, downstream }) => [schedule, downstream]))].sort();

/** Those on the ways that lead to a schedule, or away from it. */
function around(name: string, all: readonly Dependency[]): Dependency[] {
  function follow(from: "schedule" | "downstream", to: "schedule" | "downstream"): Dependency[] {
    const leaving = Map.groupBy(all, (one) => one[from]);
    const reached = new Set([name]);
    for (const here of reached) for (const one of leaving.get(here) ?? []) reached.add(one[to]);
    return [...reached].flatMap((here) => leaving.get(here) ?? []);
  }
  return [...new Set([...follow("downstream", "schedule"), ...follow("schedule", "downstream")])];
}

export function mapOf(schedules: readonly ScheduleView[], centre?: string): ScheduleMap {
  const all = dependenciesAmong(schedules);
  const shown = centre ? around(centre, all) : all;
  const names = namesIn(shown);
  const indexes = new Map(names.map((name, index) => [name, index]));
  const links = shown
    .map(({ schedule, downstream, on }) => ({ from: indexes.get(schedule) ?? 0, to: indexes.get(downstream) ?? 0, on }))
    .filter(({ from, to }) => from !== to);
  const boxes = names.map(() => ({ left: NODE.width / 2, right: NODE.width / 2, height: NODE.height }));
  const { at, routes, ...size } = layer(boxes, links);
  const byName = new Map(schedules.map((schedule) => [schedule.name, schedule]));
  return {
    ...size,
    nodes: at.map((point, index) => ({ ...point, name: names[index] ?? "", schedule: byName.get(names[index] ?? "") })),
    lines: routes.map(({ path, label }, index) => ({ ...label, line: path, on: links[index]?.on ?? "SUCCESS" })),
  };
}
