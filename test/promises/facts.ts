/** The public surface as lines of text, each a fact that a user's program may rely on. */
import ts from "typescript";
import { z } from "zod";
import { settingsSchema } from "../../src/settings.ts";
import { allCommands } from "../support/commands.ts";

/** Of what a client sends, it may rely on leaving a field out. Of what it gets, on a field being there. */
type Way = "sent" | "got";

function schemaWalker(named: Record<string, any> = {}) {
  const seen = new Set<string>();
  return function* walk(path: string, schema: any, way: Way): Generator<string> {
    if (typeof schema !== "object" || !schema) return;
    if (schema.$ref) {
      const name = `${way} ${schema.$ref.split("/").at(-1)}`;
      yield `${path}: ${name}`;
      if (!seen.has(name) && seen.add(name)) yield* walk(name, named[name.split(" ")[1]!], way);
      return;
    }
    for (const type of [schema.type ?? []].flat()) yield `${path}: ${type}`;
    for (const value of schema.enum ?? []) yield `${path} = ${value}`;
    for (const choice of [schema.anyOf, schema.oneOf, schema.allOf].flat()) yield* walk(path, choice, way);
    yield* walk(`${path}[]`, schema.items, way);
    yield* walk(`${path}.*`, schema.additionalProperties, way);
    for (const [key, field] of Object.entries(schema.properties ?? {})) {
      const isRequired = schema.required?.includes(key) ?? false;
      yield isRequired === (way === "got")
        ? `${path}.${key} is ${isRequired ? "present" : "optional"}`
        : `${path}.${key}`;
      yield* walk(`${path}.${key}`, field, way);
    }
  };
}

export function* apiFacts({ paths, components }: any): Generator<string> {
  const walk = schemaWalker(components.schemas);
  for (const [path, methods] of Object.entries<any>(paths))
    for (const [method, { parameters = [], requestBody, responses }] of Object.entries<any>(methods)) {
      const route = `${method.toUpperCase()} ${path}`;
      yield route;
      for (const { name, schema, required, in: place } of parameters.filter((one) => one.in !== "path")) {
        yield `${route} ${place} ${name}${required ? "" : " is optional"}`;
        yield* walk(`${route} ${place} ${name}`, schema, "sent");
      }
      for (const { schema } of Object.values<any>(requestBody?.content ?? {}))
        yield* walk(`${route} body`, schema, "sent");
      for (const [status, { content = {} }] of Object.entries<any>(responses).filter(([key]) => key !== "default")) {
        yield `${route} ${status}`;
        for (const { schema } of Object.values<any>(content)) yield* walk(`${route} ${status}`, schema, "got");
      }
    }
}

export const settingFacts = () =>
  schemaWalker()("settings", z.toJSONSchema(settingsSchema, { io: "input", unrepresentable: "any" }), "sent");

export function* cliFacts(): Generator<string> {
  for (const [line, command] of allCommands()) {
    yield line;
    for (const [index] of command.registeredArguments.entries()) yield `${line} $${index + 1}`;
    for (const { long, short, envVar, argChoices = [] } of command.options) {
      for (const name of [long, short, envVar]) if (name) yield `${line} ${name}`;
      for (const choice of argChoices) yield `${line} ${long} ${choice}`;
    }
  }
}

const ENTRIES = {
  downbeat: "dist/sdk/index.d.ts",
  "downbeat/server": "dist/server.d.ts",
  "downbeat/testing": "dist/testing/index.d.ts",
};

/** Each export with its members. The members of a class's members follow, so `client.runs.bulk.pause` is among them. */
export function* sdkFacts(): Generator<string> {
  const options = { module: ts.ModuleKind.NodeNext, target: ts.ScriptTarget.ES2023, strict: true, types: ["node"] };
  const program = ts.createProgram(Object.values(ENTRIES), options);
  const checker = program.getTypeChecker();
  const isOurs = (symbol) =>
    !/node_modules\/(typescript|@types)\//.test(symbol.declarations?.[0]?.getSourceFile().fileName);
  const isPublic = ({ name, valueDeclaration }) =>
    !/^(#|__@)/.test(name) &&
    !(
      valueDeclaration &&
      ts.getCombinedModifierFlags(valueDeclaration) & ts.ModifierFlags.NonPublicAccessibilityModifier
    );

  function* members(path: string, type: ts.Type, depth: number): Generator<string> {
    for (const choice of type.isUnion() ? type.types : [])
      if (choice.isStringLiteral()) yield `${path} = ${choice.value}`;
    for (const signature of type.getCallSignatures())
      for (const [index] of signature.parameters.entries()) yield `${path}(${index + 1})`;
    if (depth === 0) return;
    for (const member of type.getProperties().filter((one: any) => isOurs(one) && isPublic(one))) {
      const inner = checker.getTypeOfSymbol(member);
      yield `${path}.${member.name}`;
      yield* members(`${path}.${member.name}`, inner, inner.isClass() && isOurs(inner.symbol) ? depth - 1 : 0);
    }
  }

  for (const [entry, file] of Object.entries(ENTRIES))
    for (const exported of checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)!)!)) {
      const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
      const isType = symbol.flags & ts.SymbolFlags.Type;
      yield `${entry} ${exported.name}`;
      yield* members(
        `${entry} ${exported.name}`,
        isType ? checker.getDeclaredTypeOfSymbol(symbol) : checker.getTypeOfSymbol(symbol),
        3,
      );
    }
}
