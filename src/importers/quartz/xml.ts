/** An XML file as values that know their lines. */
import { XMLParser, XMLValidator } from "fast-xml-parser";
import { messageOf } from "../../model/errors.ts";
import { type Json, isJsonObject } from "../../model/json.ts";
import { type Located, badInput, linesOf } from "../source.ts";

const METADATA = XMLParser.getMetaDataSymbol() as symbol;

/** `lists` names the elements that may repeat. */
export function readXml(name: string, written: string, lists: readonly string[]): Located {
  const text = linesOf(written).join("\n");
  const verdict = XMLValidator.validate(text);
  if (verdict !== true) throw badInput(`${name}:${verdict.err.line}`, `Not valid XML: ${verdict.err.msg}`);
  const parser = new XMLParser({
    removeNSPrefix: true,
    ignoreDeclaration: true,
    ignorePiTags: true,
    parseTagValue: false,
    // Without it, &#20013; stays as it is.
    htmlEntities: true,
    captureMetaData: true,
    isArray: (tag) => lists.includes(tag),
  });
  let value: Json;
  try {
    value = parser.parse(text) as Json;
  } catch (error) {
    throw badInput(name, `Not valid XML: ${messageOf(error)}`);
  }

  // Places are asked for roughly in order, so each is counted from the one before.
  let [counted, line] = [0, 1];
  const lineAt = (offset: number): number => {
    const breaks = text.slice(Math.min(counted, offset), Math.max(counted, offset)).split("\n").length - 1;
    line += offset < counted ? -breaks : breaks;
    counted = offset;
    return line;
  };
  const offsetOf = (steps: readonly (string | number)[]): number => {
    let [node, offset]: [Json | undefined, number] = [value, 0];
    for (const step of steps) {
      node = Array.isArray(node) ? node[Number(step)] : isJsonObject(node) ? node[step] : undefined;
      const start = (node as Record<symbol, { startIndex?: number }> | undefined)?.[METADATA]?.startIndex;
      // The parser gives no position for an element that holds only text.
      if (start !== undefined) offset = start;
      else if (typeof node === "string") offset = Math.max(offset, text.indexOf(`<${step}>`, offset));
    }
    return offset;
  };
  return { value, placeOf: (steps) => `${name}:${lineAt(offsetOf(steps))}` };
}
