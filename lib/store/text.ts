/** As a text column holds it: PostgreSQL refuses NUL, and UTF-8 has no lone surrogates. JSON escapes both. */
export function storable(text: string): string {
  return text.replace(/[\0\p{Surrogate}]/gu, "\uFFFD");
}

export function storableParameter(value: unknown): unknown {
  return typeof value === "string" ? storable(value) : value;
}
