/** Finds units: in the files that were named, beside them, or in what `systemctl cat` prints. */
import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Findings } from "../findings.ts";
import { messageOf } from "../../model/errors.ts";
import { type Source, badInput, linesOf } from "../source.ts";
import { type Line, Unit } from "./unit.ts";

const UNIT_FILE = /\.(?:timer|service)$/;
const HEADING = /^# (\/\S*?([^/\s]+\.(?:timer|service)))(\.d\/\S+\.conf)?\s*$/;

export interface UnitFile {
  path: string;
  lines: Line[];
  /** Else the path is that of a heading, and may be another machine's. */
  isOnDisk: boolean;
}

export class UnitFiles {
  readonly named: UnitFile[] = [];
  readonly #source: Source;
  readonly #findings: Findings;

  constructor(source: Source, findings: Findings) {
    this.#source = source;
    this.#findings = findings;
  }

  async #lines(path: string): Promise<Line[]> {
    const name = this.#source.nameOf(path);
    return linesOf(await this.#source.text(path)).map((text, index) => ({ place: `${name}:${index + 1}`, text }));
  }

  async #dropIns(path: string): Promise<Line[]> {
    const parts: Line[][] = [];
    const dropIns = await readdir(`${path}.d`).catch((error: NodeJS.ErrnoException) => {
      if (error.code === "ENOENT") return [];
      throw badInput(`${path}.d`, messageOf(error));
    });
    for (const name of dropIns.filter((one) => one.endsWith(".conf")).sort()) {
      parts.push(await this.#lines(join(`${path}.d`, name)));
    }
    return parts.flat();
  }

  async #withDropIns(path: string): Promise<UnitFile> {
    const lines = [...(await this.#lines(path)), ...(await this.#dropIns(path))];
    this.#findings.note('Only drop-ins beside a unit\'s file are read. The output of "systemctl cat" has them all.');
    return { path, lines, isOnDisk: true };
  }

  async add(path: string): Promise<void> {
    if (UNIT_FILE.test(path)) return void this.named.push(await this.#withDropIns(path));
    let current: UnitFile | undefined;
    for (const line of await this.#lines(path)) {
      const [, unitPath, , dropIn] = HEADING.exec(line.text) ?? [];
      if (unitPath && !dropIn) this.named.push((current = { path: unitPath, lines: [], isOnDisk: false }));
      if (current) current.lines.push(line);
      else if (/^\s*[^\s#;]/.test(line.text)) {
        throw badInput(
          line.place,
          'Give files whose names end in .timer or .service, or the output of "systemctl cat"',
        );
      }
    }
  }

  /** One beside the timer wins, and an instance falls back on its template. */
  async serviceOf(timer: UnitFile, name: string): Promise<UnitFile | undefined> {
    for (const wanted of new Set([name, name.replace(/@.+\.service$/, "@.service")])) {
      const beside = join(dirname(timer.path), wanted);
      const named =
        this.named.find(({ path }) => join(path) === beside) ??
        this.named.find(({ path }) => basename(path) === wanted);
      if (named) return named;
      if (timer.isOnDisk && existsSync(beside)) return this.#withDropIns(beside);
    }
    return undefined;
  }

  /** An instance has drop-ins of its own, besides its template's. */
  async unitOf({ path, lines, isOnDisk }: UnitFile, name = basename(path)): Promise<Unit> {
    const own = isOnDisk && name !== basename(path) ? await this.#dropIns(join(dirname(path), name)) : [];
    return new Unit(name, [...lines, ...own], this.#findings);
  }
}
