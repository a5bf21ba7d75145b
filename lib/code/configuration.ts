import { posix } from "node:path";
import type { Repository } from "@/lib/git/types";
import type { Configuration, Definition, Definitions, Reference } from "@/lib/plan/causes/configuration";
import { hclParser } from "./hcl";
import { jsonBody } from "./hcl-json";
import { CODE_FILE } from "./module";
import { AUTOMATIC_VALUES, fromRoot, type StackCode } from "./reach";
import { Snapshot } from "./snapshot";
import type { Block, Body, Expression, Lines } from "./syntax";

export interface Place {
  path: string;
  /** Absent in a JSON file. */
  lines: Lines | undefined;
}

export interface CodeDefinition extends Definition, Place {
  /** Equal while it says the same. It is not masked: never store or show it. */
  source: string;
}

export interface StackConfiguration {
  root: Configuration<CodeDefinition>;
  /** The block of each resource and of each call. */
  blocks: Map<Definitions<CodeDefinition>, Place>;
  /** By name, from the lock file. */
  providers: Map<string, string>;
  /** False if a file could not be read: what is missing may be in there. */
  isWhole: boolean;
}

const MAX_FILE_BYTES = 2 * 2 ** 20;
const MAX_MODULES = 500;
const LOCK_FILE = ".terraform.lock.hcl";
const OVERRIDE = /(^|_)override\.\w+(\.json)?$/;

function referencesIn(expression: Expression, bound: string[] = []): Reference[] {
  const within = (some: (Expression | undefined)[], names = bound): Reference[] =>
    some.flatMap((one) => (one ? referencesIn(one, names) : []));
  switch (expression.kind) {
    case "text":
    case "null":
      return [];
    case "name":
    case "get": {
      const keys: Expression[] = [];
      let start: Expression = expression;
      for (; start.kind === "get"; start = start.of) keys.unshift(start.key);
      if (start.kind !== "name") return within([start, ...keys]);
      const steps = keys.map((key) => (key.kind === "text" ? key.text.replace(/^\d+$/, "[$&]") : "[]"));
      return [...(bound.includes(start.name) ? [] : [[start.name, ...steps]]), ...within(keys)];
    }
    case "template":
      return within(expression.parts);
    case "call":
      return within(expression.args);
    case "list":
      return within(expression.items);
    case "object":
      return within(expression.items.flat());
    case "conditional":
      return within([expression.test, ...expression.branches]);
    case "operation":
      return within(expression.operands);
    case "for": {
      const { over, key, value, test, keyName = "", valueName } = expression;
      return [...within([over]), ...within([key, value, test], [...bound, keyName, valueName])];
    }
  }
}

const expressionsOf = ({ attributes, blocks }: Body): Expression[] => [
  ...attributes.map(([, value]) => value),
  ...blocks.flatMap(expressionsOf),
];

interface File {
  path: string;
  lines: string[];
  body: Body;
}

function definitionOf({ path, lines: all }: File, expressions: Expression[], lines: Lines | undefined): CodeDefinition {
  // Formatting lines things up anew whenever a neighbour changes.
  const text = lines && all.slice(lines[0] - 1, lines[1]).join("\n");
  const operators = text?.replace(/(#|\/\/).*/g, "").replace(/[^-+*/%<>=!&|]/g, "");
  const source = JSON.stringify([expressions, operators]);
  return { path, lines, source, references: expressions.flatMap((one) => referencesIn(one)) };
}

/** Nested blocks of one type are one definition, as they are one attribute in a plan. */
function definitionsOf(file: File, { attributes, blocks }: Body): Definitions<CodeDefinition> {
  const found = new Map(attributes.map(([name, value, lines]) => [name, definitionOf(file, [value], lines)]));
  const nameOf = ({ type, labels }: Block): string => (type === "dynamic" ? (labels[0] ?? type) : type);
  for (const name of new Set(blocks.map(nameOf))) {
    const alike = blocks.filter((block) => nameOf(block) === name);
    const [first, last] = [alike[0]?.lines, alike.at(-1)?.lines];
    const own = definitionOf(file, alike.flatMap(expressionsOf), first && last && [first[0], last[1]]);
    if (name !== "lifecycle") found.set(name, own);
    else
      for (const [inner, definition] of alike.flatMap((one) => [...definitionsOf(file, one)]))
        found.set(inner, definition);
  }
  return found;
}

/** What refers to what in a stack's code and its local modules, and where each thing is written. */
export async function readConfiguration(git: Repository, commit: string, code: StackCode): Promise<StackConfiguration> {
  const [hcl, snapshot] = [await hclParser(), new Snapshot(await git.entries(commit), code.inputs.dropsLinks)];
  const blocks: StackConfiguration["blocks"] = new Map();
  const modules = new Map<string, Configuration<CodeDefinition> | null>();
  let isWhole = true;

  async function filesAt(paths: string[], isValues = false): Promise<File[]> {
    const entries = paths.flatMap((path) => snapshot.entries.get(path) ?? []);
    const texts = await git.texts(entries.filter(({ kind, size }) => kind === "file" && size <= MAX_FILE_BYTES));
    return entries.flatMap(({ path, id }) => {
      const text = texts.get(id)?.replace(/^\ufeff/, "");
      const body = text === undefined ? null : path.endsWith(".json") ? jsonBody(text, hcl, isValues) : hcl.body(text);
      isWhole &&= body !== null;
      return body && text ? { path, lines: text.split("\n"), body } : [];
    });
  }

  function pathsIn(folder: string, pattern: RegExp): string[] {
    const names = snapshot.folders.get(folder) ?? [];
    // OpenTofu reads `x.tofu` in place of `x.tf`, and override files last.
    return names
      .filter(
        (name) =>
          pattern.test(name) &&
          !(/\.tf(\.json)?$/.test(name) && names.includes(name.replace(/\.tf(?=(\.json)?$)/, ".tofu"))),
      )
      .sort((a, b) => Number(OVERRIDE.test(a)) - Number(OVERRIDE.test(b)))
      .map((name) => posix.join(folder, name));
  }

  async function moduleAt(folder: string): Promise<Configuration<CodeDefinition>> {
    // A module that calls itself finds this.
    modules.set(folder, null);
    const module: Configuration<CodeDefinition> = {
      ...{ resources: new Map(), calls: new Map() },
      ...{ outputs: new Map(), locals: new Map(), variables: new Map() },
    };
    for (const file of await filesAt(pathsIn(folder, CODE_FILE))) {
      for (const block of file.body.blocks) await add(module, file, block);
    }
    modules.set(folder, module);
    return module;
  }

  async function called(from: string, { attributes }: Block): Promise<Configuration<CodeDefinition> | null> {
    const source = attributes.find(([name]) => name === "source")?.[1];
    if (source?.kind !== "text" || !/^\.\.?\//.test(source.text)) return null;
    const folder = posix.join(posix.dirname(from), source.text).replace(/\/$/, "");
    if (modules.has(folder)) return modules.get(folder) ?? null;
    return snapshot.folders.has(folder) && modules.size < MAX_MODULES ? moduleAt(folder) : null;
  }

  async function add(module: Configuration<CodeDefinition>, file: File, block: Block): Promise<void> {
    const { type, labels, lines } = block;
    const name = (type === "data" ? [type, ...labels] : labels).join(".");
    const own = definitionsOf(file, block);
    const merged = (earlier: Definitions<CodeDefinition> | undefined): Definitions<CodeDefinition> => {
      if (!earlier) blocks.set(own, { path: file.path, lines });
      for (const [key, definition] of own) earlier?.set(key, definition);
      return earlier ?? own;
    };
    const take = (into: Definitions<CodeDefinition>, definition: CodeDefinition | undefined): unknown =>
      definition && into.set(name, definition);
    if (type === "resource" || type === "data") module.resources.set(name, merged(module.resources.get(name)));
    else if (type === "output") take(module.outputs, own.get("value"));
    else if (type === "variable") take(module.variables, own.get("default"));
    else if (type === "locals") for (const [key, definition] of own) module.locals.set(key, definition);
    else if (type === "module") {
      const earlier = module.calls.get(name);
      const inner = earlier && !own.has("source") ? earlier.module : await called(file.path, block);
      module.calls.set(name, { given: merged(earlier?.given), module: inner });
    }
  }

  const folder = fromRoot(code.path);
  const root = await moduleAt(folder);
  const { varFiles, plain, other } = code.inputs;
  const automatic = pathsIn(folder, AUTOMATIC_VALUES).sort(
    (a, b) => Number(a.includes(".auto.")) - Number(b.includes(".auto.")),
  );
  // A default says nothing of a variable that the stack sets.
  for (const name of [...plain, ...(other ?? [])]) root.variables.delete(name);
  for (const file of await filesAt([...automatic, ...varFiles.map(fromRoot)], true)) {
    const isSetByStack = (name: string): boolean => plain.includes(name) || (other?.includes(name) ?? false);
    for (const [name, definition] of definitionsOf(file, file.body)) {
      if (!isSetByStack(name) || !automatic.includes(file.path)) root.variables.set(name, definition);
    }
  }

  const locks = (await filesAt([posix.join(folder, LOCK_FILE)])).flatMap(({ body }) => body.blocks);
  const providers = locks.flatMap(({ labels, attributes }): [string, string][] => {
    const version = attributes.find(([name]) => name === "version")?.[1];
    return version?.kind === "text" ? [[posix.basename(labels[0] ?? ""), version.text]] : [];
  });
  return { root, blocks, providers: new Map(providers), isWhole };
}
