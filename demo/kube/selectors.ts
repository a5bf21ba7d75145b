type Fields = Record<string, string | undefined>;
export type Selector = (fields: Fields) => boolean;

/** Reads a label or field selector. Undefined when it is malformed. */
export function parseSelector(text: string): Selector | undefined {
  if (text.trim() === "") return () => true;
  const terms = text.split(/,(?![^(]*\))/).map((term) => parseTerm(term.trim()));
  if (!terms.every((term) => term !== undefined)) return undefined;
  return (fields) => terms.every((term) => term(fields));
}

function parseTerm(term: string): Selector | undefined {
  const presence = /^(!?)([\w./-]+)$/.exec(term);
  if (presence) {
    const [, not, key = ""] = presence;
    return (fields) => Object.hasOwn(fields, key) !== Boolean(not);
  }

  const comparison =
    /^([\w./-]+)\s*(==?|!=)\s*([\w.-]*)$/.exec(term) ?? /^([\w./-]+)\s+(in|notin)\s*\((.*)\)$/.exec(term);
  if (!comparison) return undefined;
  const [, key = "", operator, list = ""] = comparison;
  const values: unknown[] = list.split(",").map((value) => value.trim());
  return (fields) => values.includes(fields[key]) !== (operator === "!=" || operator === "notin");
}
