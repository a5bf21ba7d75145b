import { createHash } from "node:crypto";
import { readdir, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Policy } from "@/lib/config/rules";
import { WITHHELD } from "./input";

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

/**
 * The withheld part of the plan that this Rego reads, if it reads one. Rego takes what is absent for "no violation",
 * so such a policy would pass everything. This follows `input` and its aliases, and not values passed to functions.
 */
export function withheldPartIn(rego: string): string | null {
  const code = rego.replace(/("(?:[^"\\\n]|\\.)*"|`[^`]*`)|#.*/g, "$1");
  const aliases = code.matchAll(/\bimport\s+input\s+as\s+(\w+)|\b(\w+)\s*:?=\s*input\b(?![.[])/g);
  const root = `(?<![\\w.])(?:${["input", ...[...aliases].map((found) => found[1] ?? found[2])].join("|")})`;
  const step = `(?:\\.|\\[\\s*"|\\s*,\\s*\\[?\\s*")`;
  return new RegExp(`${root}${step}(${WITHHELD.join("|")})\\b`).exec(code)?.[1] ?? null;
}
