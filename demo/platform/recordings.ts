import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import { gunzipSync } from "node:zlib";
import type { Files } from "@/demo/git";
import type { CodeChange, StackDefinition } from "./definition";

export function readText(path: string): string {
  return (path.endsWith(".gz") ? gunzipSync(readFileSync(path)) : readFileSync(path)).toString();
}

export function readFolder(folder: string): Files {
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).sort();
  const files = paths.filter((path) => statSync(join(folder, path)).isFile());
  return Object.fromEntries(files.map((path) => [path.replaceAll(sep, "/"), readText(join(folder, path))]));
}

/** Reads a folder of demo/plans: the code `before` and `after` a change, and what OpenTofu printed for it. */
export function recordedChange(
  folder: string,
  message: string,
): Pick<StackDefinition, "applied"> & { changes: CodeChange[] } {
  const optional = (name: string): string | undefined =>
    existsSync(join(folder, name)) ? readText(join(folder, name)) : undefined;
  const plan = {
    text: optional("plan.txt") ?? optional("plan.txt.gz"),
    json: optional("plan.json"),
    error: optional("error.txt"),
  };
  return {
    applied: existsSync(join(folder, "before")) ? readFolder(join(folder, "before")) : undefined,
    changes: [{ message, code: readFolder(join(folder, "after")), plan }],
  };
}
