// The plainest reader of our JSON, against which the scanner is tested. Digests and seals rest on what it gives.
import type { Json, JsonObject } from "../json";
import type { Fault } from "../json-scan";
import { endOfQuoted } from "../quoted";

interface Parsed {
  value: Json;
  end: number;
  fault: Fault | null;
  /** The objects and lists that the fault left open. */
  unfinished: Set<Json>;
}

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const WORDS = [true, false, null];
const CUT_TOKEN = /^[a-z.+-]{0,4}\s*`*$/i;

export function plainJson(text: string, depthLeft: number): Parsed {
  const unfinished = new Set<Json>();
  let fault: Parsed["fault"] = null;
  let at = 0;

  function stop(cause?: Parsed["fault"]): null {
    fault ??= cause ?? (CUT_TOKEN.test(text.slice(at).trim()) ? "cut" : "syntax");
    return null;
  }

  function take(character: string): boolean {
    while (text.charCodeAt(at) <= 0x20) at++;
    if (text[at] !== character) return false;
    at++;
    return true;
  }

  function restOfString(): string | null {
    const end = endOfQuoted(text, at - 1);
    if (end < 0) return stop("cut");
    try {
      const value = JSON.parse(text.slice(at - 1, end)) as string;
      at = end;
      return value;
    } catch {
      return stop("syntax");
    }
  }

  function restAsLiteral(): Json {
    const start = at - 1;
    for (let open = 1; open > 0;) {
      const character = text[at];
      at = character === '"' ? endOfQuoted(text, at) : at + 1;
      if (character === undefined || at < 0) return stop("cut");
      if (character === "{" || character === "[") open++;
      if (character === "}" || character === "]") open--;
    }
    return { leaf: "literal", text: text.slice(start, at) };
  }

  function restOfGroup(group: Json[] | JsonObject, close: string, depth: number): Json {
    if (depth === 0) return restAsLiteral();
    if (take(close)) return group;
    do {
      if (Array.isArray(group)) group.push(value(depth - 1));
      else {
        const key = take('"') ? restOfString() : null;
        if (key === null || !take(":")) stop();
        else if (group.has(key)) stop("repeated-key");
        else group.set(key, value(depth - 1));
      }
    } while (!fault && take(","));
    if (!fault && !take(close)) stop();
    if (fault) unfinished.add(group);
    return group;
  }

  function value(depth: number): Json {
    if (take('"')) return restOfString();
    if (take("{")) return restOfGroup(new Map(), "}", depth);
    if (take("[")) return restOfGroup([], "]", depth);
    NUMBER.lastIndex = at;
    const number = NUMBER.exec(text)?.[0];
    const word = number ? undefined : WORDS.find((candidate) => text.startsWith(String(candidate), at));
    if (number === undefined && word === undefined) return stop();
    at += (number ?? String(word)).length;
    return number ? { leaf: "literal", text: number } : (word ?? null);
  }

  return { value: value(depthLeft), end: at, fault, unfinished };
}
