import { MAX_SHOWN_VALUES } from "@/lib/syntax/limits";
import { type Json, mayBeDocument, valuesIn } from "@/lib/syntax/json";

/** Beside documents that are too large, these still read as documents. */
const SHORT = 1000;

export function isLongDocument(value: Json): value is string {
  return mayBeDocument(value) && value.length > SHORT;
}

function gather(value: Json | undefined, found: string[]): string[] {
  if (Array.isArray(value) || value instanceof Map) value.forEach((item: Json) => gather(item, found));
  else if (value !== undefined && isLongDocument(value)) found.push(value);
  return found;
}

/** How many values the documents in a change's strings hold, or 0 if they are too short to matter. */
export function valuesInDocuments(before: Json | undefined, after: Json | undefined): number {
  const texts = gather(after, gather(before, []));
  const length = texts.reduce((sum, text) => sum + text.length, 0);
  return length > MAX_SHOWN_VALUES ? texts.reduce((sum, text) => sum + valuesIn(text), 0) : 0;
}

/** A document on one line gets a line for each object, so that it can be compared. */
export function inLines(document: string): string {
  return document.trimEnd().includes("\n") ? document : document.split("},").join("},\n");
}
