/** A pod's containers as `docker run` commands. */
import type { Fields } from "../fields.ts";
import type { Draft, Findings } from "../findings.ts";
import { type Word, commandText, script } from "../shell.ts";

const QUANTITY_UNITS: Record<string, number> = {
  "": 1,
  m: 1e-3,
  k: 1e3,
  M: 1e6,
  G: 1e9,
  T: 1e12,
  Ki: 2 ** 10,
  Mi: 2 ** 20,
  Gi: 2 ** 30,
  Ti: 2 ** 40,
};

type Arguments = (string | Word)[];

const option = (name: string, value: string | number | undefined): string[] =>
  value === undefined ? [] : [name, String(value)];

function quantity(fields: Fields, key: string): number | undefined {
  const text = fields.text(key);
  if (text === undefined) return undefined;
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?(?:[eE]\d\d?)?)(m|k|[MGT]i?|Ki)?$/.exec(text) ?? [];
  if (!amount) throw fields.refuse("must be a quantity, such as 500m or 256Mi", key);
  return Number((Number(amount) * (QUANTITY_UNITS[unit] ?? 1)).toFixed(3));
}

/** `$(NAME)` is a variable defined before it, or else plain text. `$$` is `$`. */
function expanded(text: string, variables: ReadonlyMap<string, Word>): Word {
  return text.split(/(\$\$|\$\([\w.-]*\))/).flatMap((part, index): Word => {
    if (index % 2 === 0) return [part];
    return part === "$$" ? ["$"] : (variables.get(part.slice(2, -1)) ?? [part]);
  });
}

const sizeOf = (word: Word): number =>
  word.reduce((sum, piece) => sum + (typeof piece === "string" ? piece.length + 1 : 1), 0);

/** What Linux takes as one argument, which the whole command is. */
const MAX_COMMAND = 128 * 1024;

export class Pod {
  readonly #spec: Fields;
  readonly #namespace: string | undefined;
  readonly #findings: Findings;
  /** Secrets travel in the environment, so that they are in neither the definition nor its command. */
  readonly #env = new Map<string, string>();

  constructor(spec: Fields, namespace: string | undefined, findings: Findings) {
    this.#namespace = namespace;
    this.#spec = spec;
    this.#findings = findings;
  }

  #expanded(fields: Fields, key: string, text: string, variables: ReadonlyMap<string, Word>): Word {
    const word = expanded(text, variables);
    if (sizeOf(word) > MAX_COMMAND) throw fields.refuse("is longer than a command can be", key);
    return word;
  }

  /** Gives the name of the job's variable that holds it. */
  #stored(from: Fields): string | undefined {
    const field = ["secretKeyRef", "configMapKeyRef"].find((one) => from.has(one));
    if (!field) return undefined;
    const reference = from.child(field);
    const [holder, key] = [reference.required("name"), reference.required("key")];
    const name = [this.#namespace ?? [], holder, key]
      .flat()
      .join("_")
      .replaceAll(/\W/g, "_")
      .replace(/^\d/, "_$&")
      .toUpperCase();
    const [shelf, flag] = field === "secretKeyRef" ? ["secrets", ""] : ["env", " --env"];
    this.#env.set(name, `\${workflow.${shelf}.${name}}`);
    this.#findings.warn(from.placeOf(field), `Store ${key} of ${holder} with "downbeat secret set ${name}${flag}"`);
    return name;
  }

  #variables(container: Fields): Map<string, Word> {
    const variables = new Map<string, Word>();
    for (const entry of container.list("env")) {
      const name = entry.required("name");
      if (entry.has("valueFrom")) {
        const stored = this.#stored(entry.child("valueFrom"));
        if (stored) variables.set(name, [{ shell: `"$${stored}"` }]);
      } else variables.set(name, this.#expanded(entry, "value", entry.text("value") ?? "", variables));
    }
    return variables;
  }

  #mounts(container: Fields): Arguments {
    return container.list("volumeMounts").flatMap((mount) => {
      const [name, target] = [mount.required("name"), mount.required("mountPath")];
      const volume = this.#spec.list("volumes").find((one) => one.text("name") === name);
      const mode = mount.flag("readOnly") ? ":ro" : "";
      if (volume?.has("hostPath")) {
        const hostPath = volume.child("hostPath");
        hostPath.ignore("type");
        return [
          "-v",
          `${[hostPath.required("path"), mount.text("subPath")].filter(Boolean).join("/")}:${target}${mode}`,
        ];
      }
      if (volume?.keys.includes("emptyDir")) {
        if (this.#spec.has("initContainers")) {
          this.#findings.warn(
            mount.placeOf(),
            `The volume ${name} is no longer shared: each container gets an empty one`,
          );
        }
        return ["-v", target];
      }
      this.#findings.warn(mount.placeOf(), `Nothing is mounted at ${target}; add a -v for the volume ${name}`);
      return [];
    });
  }

  #security(container: Fields): Arguments {
    const [own, shared] = [container.child("securityContext"), this.#spec.child("securityContext")];
    const setting = (key: string): number | undefined =>
      [own.integer(key), shared.integer(key)].find((id) => id !== undefined);
    const user = setting("runAsUser");
    const ids = user === undefined ? undefined : [user, setting("runAsGroup") ?? []].flat().join(":");
    const capabilities = own.child("capabilities");
    return [
      ...option("--user", ids),
      ...(own.flag("readOnlyRootFilesystem") ? ["--read-only"] : []),
      ...(own.flag("allowPrivilegeEscalation") === false ? ["--security-opt", "no-new-privileges"] : []),
      ...capabilities.texts("drop").flatMap((name) => ["--cap-drop", name]),
      ...capabilities.texts("add").flatMap((name) => ["--cap-add", name]),
    ];
  }

  #dockerRun(container: Fields): string {
    const image = container.required("image");
    if (!/^[\w][\w.:/@-]*$/.test(image)) throw container.refuse("is not the name of an image", "image");
    container.ignore("name", "terminationMessagePath", "terminationMessagePolicy");
    const isFloating = !image.includes("@") && !/:(?!latest$)[^/]+$/.test(image);
    const pull = container.choice("imagePullPolicy", { Always: "always", IfNotPresent: "missing", Never: "never" });
    const variables = this.#variables(container);
    const wordsAt = (key: string): Word[] =>
      container.texts(key).map((text) => this.#expanded(container, key, text, variables));
    // Docker's --entrypoint takes one word and, as `command` does, drops the image's own arguments.
    const [entrypoint, ...leading] = wordsAt("command");
    const limits = container.child("resources").child("limits");
    const memory = quantity(limits, "memory");

    // Without --init, a program that is process 1 would ignore the signal that stops its run.
    return commandText([
      ..."docker run --rm --init".split(" "),
      ...option("--pull", pull ?? (isFloating ? "always" : undefined)),
      ...(this.#spec.flag("hostNetwork") ? ["--network", "host"] : []),
      ...option("--cpus", quantity(limits, "cpu")),
      ...option("--memory", memory && Math.ceil(memory)),
      ...this.#security(container),
      ...option("-w", container.text("workingDir")),
      ...this.#mounts(container),
      ...[...variables].flatMap(([name, value]): Arguments => ["-e", [`${name}=`, ...value]]),
      ...(entrypoint ? ["--entrypoint", entrypoint] : []),
      image,
      ...leading,
      ...wordsAt("args"),
    ]);
  }

  fields(): Draft {
    const spec = this.#spec;
    const [main, ...others] = spec.list("containers");
    if (!main) throw spec.refuse("is required", "containers");
    const isSidecar = (container: Fields): boolean => container.text("restartPolicy") === "Always";
    const initial = spec.list("initContainers");
    for (const other of [...others, ...initial.filter(isSidecar)]) {
      this.#findings.warn(
        other.placeOf(),
        `The container ${other.text("name")} is not carried over: a job runs one at a time`,
      );
      other.ignore(...other.keys);
    }
    const command = script([...initial.filter((one) => !isSidecar(one)), main].map((one) => this.#dockerRun(one)));
    if (command.length > MAX_COMMAND) throw main.refuse("This is longer than a command can be");
    return { command, env: this.#env.size > 0 ? Object.fromEntries(this.#env) : undefined, stdin: "" };
  }
}
