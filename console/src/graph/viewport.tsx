import { Maximize, Minus, Plus } from "lucide-react";
import { type PointerEvent, type ReactNode, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { useWords } from "../shell/preferences.ts";
import { IconButton } from "../ui/button.tsx";
import { graphWords } from "../words/graph.ts";
import { followArrowKey } from "./arrow-keys.ts";
import type { Box, Point } from "./layers.ts";
import { NODE } from "./layout.ts";

const MARGIN = 28;
const ZOOM = { least: 0.2, leastAtFirst: 0.72, readable: 0.88, most: 1.6, step: 1.25 };
/** Only what lies within this many pixels of the view is rendered. */
const BAND = 2000;

interface Props {
  layout: Box;
  /** A task to keep in view. It is scrolled to whenever its `key` changes. */
  reveal?: { key: string; x: number; y: number };
  children: (isNear: (point: Point) => boolean) => ReactNode;
}

/** Scrolls, pans and zooms a layout. It is a real scrolling element, so wheels, touch and focus work as anywhere. */
export function Viewport({ layout: { left, right, height }, reveal, children }: Props): ReactNode {
  const t = useWords(graphWords);
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLDivElement>(null);
  const [zoom, setZoom] = useState<number>();
  const [band, setBand] = useState(0);
  const [column, setColumn] = useState(0);
  const scale = zoom ?? 1;
  const size = { width: left + right + 2 * MARGIN, height: height + 2 * MARGIN };
  const fittingWidth = (view: HTMLElement): number => (view.offsetWidth - 12) / size.width;
  const fitting = (view: HTMLElement): number => Math.min(1, fittingWidth(view), (view.offsetHeight - 2) / size.height);

  /** Keeps the point under the pointer, or else the middle of the view, where it is. */
  function zoomTo(wanted: number, pointer?: { x: number; y: number }): void {
    if (!scroller.current || !canvas.current) return;
    const view = scroller.current.getBoundingClientRect();
    const { x, y } = pointer ?? { x: view.x + view.width / 2, y: view.y + view.height / 2 };
    const next = Math.min(ZOOM.most, Math.max(ZOOM.least, wanted));
    const before = canvas.current.getBoundingClientRect();
    flushSync(() => setZoom(next));
    const after = canvas.current.getBoundingClientRect();
    scroller.current.scrollBy(
      after.x + ((x - before.x) * next) / scale - x,
      after.y + ((y - before.y) * next) / scale - y,
    );
  }

  const onWheel = useEffectEvent((event: WheelEvent) => {
    // A pinch on a touchpad arrives as a wheel with Ctrl.
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoomTo(scale * ZOOM.step ** -Math.max(-1, Math.min(1, event.deltaY / 30)), event);
  });

  useEffect(() => {
    const view = scroller.current;
    const listener = (event: WheelEvent): void => onWheel(event);
    view?.addEventListener("wheel", listener, { passive: false });
    return () => view?.removeEventListener("wheel", listener);
  }, []);

  const frame = useEffectEvent(() => {
    const view = scroller.current;
    if (!view) return;
    if (zoom === undefined) {
      // A graph that has to be scrolled anyway is shown at a size that is easy to read.
      const forScrolling = Math.max(ZOOM.leastAtFirst, Math.min(ZOOM.readable, fittingWidth(view)));
      return setZoom(fitting(view) >= ZOOM.leastAtFirst ? fitting(view) : forScrolling);
    }
    const x = (MARGIN + left + (reveal?.x ?? 0)) * zoom;
    if (Math.abs(x - view.scrollLeft - view.clientWidth / 2) > (view.clientWidth - NODE.width * zoom) / 2)
      view.scrollLeft = x - view.clientWidth / 2;
    const y = reveal && (MARGIN + reveal.y + NODE.height / 2) * zoom;
    if (y && Math.abs(y - view.scrollTop - view.clientHeight / 2) > view.clientHeight / 2 - NODE.height)
      view.scrollTop = y - view.clientHeight / 2;
  });
  const isFitted = zoom !== undefined;
  useLayoutEffect(() => frame(), [isFitted, reveal?.key]);

  function grab(event: PointerEvent<HTMLElement>): void {
    const isGround =
      event.target !== event.currentTarget && !(event.target as Element).closest("a, button, [draggable]");
    if (isGround && event.pointerType === "mouse" && event.button === 0)
      event.currentTarget.setPointerCapture(event.pointerId);
  }

  return (
    <div className="graph">
      <div
        ref={scroller}
        className="graph-scroller"
        role="group"
        aria-label={t.graph}
        tabIndex={0}
        onKeyDown={followArrowKey}
        onPointerDown={grab}
        onPointerMove={({ currentTarget, pointerId, movementX, movementY }) => {
          if (currentTarget.hasPointerCapture(pointerId)) currentTarget.scrollBy(-movementX, -movementY);
        }}
        onScroll={({ currentTarget }) => {
          setBand(Math.round(currentTarget.scrollTop / BAND));
          setColumn(Math.round(currentTarget.scrollLeft / BAND));
        }}
      >
        <div className="graph-ground" style={{ width: size.width * scale, height: size.height * scale }}>
          <div
            ref={canvas}
            className="graph-canvas"
            style={{ scale, translate: `${(left - right) * scale * 0.5}px ${MARGIN * scale}px` }}
          >
            {children(
              ({ x, y }) =>
                Math.abs(y * scale - band * BAND) < 2 * BAND && Math.abs((left + x) * scale - column * BAND) < 2 * BAND,
            )}
          </div>
        </div>
      </div>
      <div className="graph-tools">
        <IconButton small icon={Minus} label={t.zoomOut} onClick={() => zoomTo(scale / ZOOM.step)} />
        <IconButton small icon={Plus} label={t.zoomIn} onClick={() => zoomTo(scale * ZOOM.step)} />
        <IconButton
          small
          icon={Maximize}
          label={t.fit}
          onClick={() => scroller.current && zoomTo(fitting(scroller.current))}
        />
      </div>
    </div>
  );
}
