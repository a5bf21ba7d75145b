import { createHash } from "node:crypto";
import { readdir, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Policy } from "@/lib/config/rules";
import { SUPPLIED } from "./input";

export interface Sources {
  /** The policy's Rego files, without its tests. */
  rego: string[];
  /** It changes when a Rego or data file does. */
  stamp: string;
}

/** Hidden names are left out: a mounted ConfigMap holds each file twice, once under `..data`. */
async function filesAt(path: string, above: string[] = []): Promise<[path: string, stamp: string][]> {
  const found = await stat(path);
  if (!found.isDirectory()) return [[path, [found.ino, found.size, found.mtimeMs, found.ctimeMs].join()]];
  const real = await realpath(path);
  if (above.includes(real)) return [];
  const names = (await readdir(path)).filter((name) => !name.startsWith(".")).sort();
  return (await Promise.all(names.map((name) => filesAt(join(path, name), [...above, real])))).flat();
}

export async function sourcesOf({ paths, data }: Policy): Promise<Sources> {
  const list = async (all: string[]): Promise<[string, string][]> =>
    (await Promise.all(all.map((path) => filesAt(path)))).flat();
  const [code, documents] = [await list(paths), await list(data)];
  return {
    rego: code.map(([path]) => path).filter((path) => /(?<!_test)\.rego$/.test(path)),
    stamp: createHash("sha256")
      .update(JSON.stringify([code, documents]))
      .digest("hex"),
  };
}

/** Without comments, and with no strings but those that could be a key. */
function codeIn(rego: string): string {
  return rego.replace(/"(?:[^"\\\n]|\\.)*"|`[^`]*`|#.*/g, (found) => (/^"[\w-]+"$/.test(found) ? found : ""));
}

/**
 * A part of the input that this Rego reads and we don't supply. Rego takes what is absent for "no violation", so such
 * a policy would pass everything. This follows `input` and its aliases, and not values passed to functions.
 */
export function absentPartIn(rego: string): string | null {
  const code = codeIn(rego);
  const aliases = code.matchAll(/\bimport\s+input\s+as\s+(\w+)|\b(\w+)\s*:?=\s*input\b(?![.[])/g);
  const root = `(?<![\\w.])(?:${["input", ...[...aliases].map((found) => found[1] ?? found[2])].join("|")})`;
  const read = new RegExp(`(?:${root}(?:\\.|\\[\\s*")|object\\.get\\(\\s*${root}\\s*,\\s*\\[?\\s*")(\\w+)`, "g");
  return [...code.matchAll(read)].map(([, part = ""]) => part).find((part) => !SUPPLIED.includes(part)) ?? null;
}

export interface RegoPackage {
  path: string[];
  /** Its rules that must be true. OPA's answer leaves out one that is undefined. */
  verdicts: string[];
}

/** The steps of `a.b["c"]`. */
export function stepsOf(reference: string): string[] {
  return [...reference.matchAll(/"([^"]*)"|\w+/g)].map(([word, quoted]) => quoted ?? word);
}

export function packagesIn(files: string[]): RegoPackage[] {
  const packages = new Map<string, Set<string>>();
  for (const code of files.map(codeIn)) {
    const name = /^\s*package\s+(\S+)/m.exec(code)?.[1] ?? "";
    const verdicts = code.match(/(?<=^(?:default\s+)?)(?:allow|authz)(?=\s*(?:if\b|:?=|\{))/gm) ?? [];
    packages.set(name, new Set([...(packages.get(name) ?? []), ...verdicts]));
  }
  return [...packages].map(([name, verdicts]) => ({ path: ["data", ...stepsOf(name)], verdicts: [...verdicts] }));
}
