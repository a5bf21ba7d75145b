import { type Expression, sql, type SqlBool } from "kysely";

/** As a text column holds it: PostgreSQL refuses NUL, and UTF-8 has no lone surrogates. JSON escapes both. */
export function storable(text: string): string {
  return text.replace(/[\0\p{Surrogate}]/gu, "\uFFFD");
}

export function storableParameter(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(storableParameter);
  return typeof value === "string" ? storable(value) : value;
}

/** PostgreSQL refuses an index entry of more than 2,704 bytes. This leaves room for the key's other columns. */
export function fitsInKey(text: string): boolean {
  return Buffer.byteLength(text) <= 2000;
}

/** Ignores the case of ASCII letters, which is all that both databases do alike. */
export function contains(column: string | Expression<unknown>, word: string): Expression<SqlBool> {
  const pattern = word.replace(/[A-Z]/g, (letter) => letter.toLowerCase()).replace(/[!%_]/g, "!$&");
  return sql<SqlBool>`lower(${typeof column === "string" ? sql.ref(column) : column}) like ${`%${pattern}%`} escape '!'`;
}
