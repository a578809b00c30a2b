import type { KeyboardEvent } from "react";

const DIRECTIONS: Record<string, [number, number] | undefined> = {
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
};

export function centreOf(element: Element): { x: number; y: number } {
  const { x, y, width, height } = element.getBoundingClientRect();
  return { x: x + width / 2, y: y + height / 2 };
}

/** The element with the lowest cost, unless none has a finite one. */
export function cheapest<T>(elements: Iterable<T>, costOf: (element: T) => number): T | undefined {
  let best: { element?: T; cost: number } = { cost: Infinity };
  for (const element of elements) {
    const cost = costOf(element);
    if (cost < best.cost) best = { element, cost };
  }
  return best.element;
}

/** Moves the focus to the nearest `data-stop` in an arrow's direction. */
export function followArrowKey(event: KeyboardEvent<HTMLElement>): void {
  const [dx, dy] = DIRECTIONS[event.key] ?? [];
  if (dx === undefined || dy === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const stops = event.currentTarget.querySelectorAll<HTMLElement>("[data-stop]");
  if (event.target === event.currentTarget) return stops[0]?.focus();

  const from = centreOf(event.target as Element);
  cheapest(stops, (stop) => {
    const to = centreOf(stop);
    const ahead = (to.x - from.x) * dx + (to.y - from.y) * dy;
    const aside = Math.abs((to.x - from.x) * dy + (to.y - from.y) * dx);
    // Going down enters a branch and does not jump to its join; going sideways keeps to its row.
    return ahead > 2 ? ahead + aside * (dy ? 0.3 : 8) : Infinity;
  })?.focus();
}
