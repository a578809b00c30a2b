import type { ReactNode } from "react";
import { Link } from "react-router";
import { paths } from "../paths.ts";
import { isRunId } from "../sdk.ts";
import { Time } from "./time.tsx";

const TIME_OR_ID = /(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})/;

/** The part of a run's id that tells it from its neighbours: it begins with its time, and ends in zeros. */
export const shortId = (id: string): string => id.slice(24, 30);

export function RunLink({ id }: { id: string }): ReactNode {
  return (
    <Link className="mono" to={paths.run(id)} title={id}>
      #{shortId(id)}
    </Link>
  );
}

/** A sentence of the server's, with its times in the reader's zone and its runs as links. */
export function Sentence({ text }: { text: string }): ReactNode {
  return text.split(TIME_OR_ID).map((part, index) => {
    if (index % 2 === 0) return part;
    if (isRunId(part)) return <RunLink key={index} id={part} />;
    return part.endsWith("Z") && Date.parse(part) ? <Time key={index} at={part} /> : part;
  });
}
