import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument } from "yaml";
import type { z } from "zod";
import { done, fail, messageOf, type Outcome } from "@/lib/outcome";
import { type Config, configSchema, type Readers } from "./schema";

function readersFor(directory: string): Readers {
  return {
    path: (relative) => resolve(directory, relative),
    secret: ({ env, file = "" }) => {
      const value = (env === undefined ? readFileSync(resolve(directory, file), "utf8") : process.env[env])?.trim();
      if (value) return value;
      throw new Error(env === undefined ? `${file} is empty` : `the environment variable ${env} is not set`);
    },
  };
}

/** Where the key at `path` starts, or the nearest thing above it if the key is missing. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  if (path.length === 0) return 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1))?.key
    : document.getIn(path, true);
  return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(document, path.slice(0, -1));
}

function faultsOf(issue: z.core.$ZodIssue, document: Document): { path: PropertyKey[]; message: string }[] {
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((key) => ({ path: [...issue.path, key], message: "there is no such setting" }));
  }
  const isMissing = issue.code !== "custom" && issue.path.length > 0 && !document.hasIn(issue.path);
  return [{ path: issue.path, message: isMissing ? "this setting is required" : issue.message }];
}

function decode(bytes: Uint8Array): string {
  const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
  return new TextDecoder(encoding).decode(bytes);
}

/** Every fault is given with its line and key. No value is quoted, since it could be a secret in the wrong place. */
export function loadConfig(file: string): Outcome<Config> {
  let text: string;
  try {
    text = decode(readFileSync(file));
  } catch (error) {
    return fail("invalid", `Can't read the configuration: ${messageOf(error)}`);
  }
  const lineCounter = new LineCounter();
  const at = (offset: number): string => `${file}:${lineCounter.linePos(offset).line}`;
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const [syntax] = document.errors;
  if (syntax) return fail("invalid", `${at(syntax.pos[0])}: this is not valid YAML: ${syntax.message}`);

  let settings: unknown;
  try {
    settings = document.toJS() ?? {};
  } catch (error) {
    return fail("invalid", `${file}: this is not valid YAML: ${messageOf(error)}`);
  }
  const parsed = configSchema(readersFor(dirname(resolve(file)))).safeParse(settings);
  if (parsed.success) return done({ ...parsed.data, url: new URL(parsed.data.url).origin });
  const faults = parsed.error.issues
    .flatMap((issue) => faultsOf(issue, document))
    .map(({ path, message }) => `${at(offsetOf(document, path))}: ${path.join(".") || "the file"}: ${message}`);
  return fail("invalid", `The configuration is wrong (see docs/configuration.md):\n${faults.join("\n")}`);
}
