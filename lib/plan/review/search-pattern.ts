/** Enough for a string that was quoted three times over. A bound keeps a long run of them from slowing a search. */
const BACKSLASHES = 8;
/** All of a run, so that there is only one way to match it. */
const BLANKS = "[^\\S\\n\\r\\f]+(?![^\\S\\n\\r\\f])";
const ARROW = "(?:->|→)";

/** What is read as one: an assignment, blanks, an arrow, an escape, a control's code, backslashes, or a letter. */
const TOKEN =
  /(?<=\S)\s+=\s+|(?<=\S)\s*(?:# )?forces replacement|\s+|->|(?:\\+u[\da-f]{4})+|U\+[\dA-F]{4,5}|\\*"|\\+|\P{M}\p{M}*|./gisu;
/** The plan's text puts these before a line. */
const SIGN = /^(?:[-+~−]|-\/\+|\+\/-|<=)\s+/;

const literal = (text: string): string => text.replace(/[$()*+./?[\\\]^{|}]/g, "\\$&").replace(/[\n\r]/g, "[]");

/** As it is, or as JSON escapes it, with its accents composed or apart. */
function anySpelling(text: string): string[] {
  const escape = (unit: string): string => `\\\\{1,${BACKSLASHES}}u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const forms = [...new Set([text, text.normalize("NFC"), text.normalize("NFD")])];
  return forms.flatMap((form) => [
    literal(form.includes("İ") ? form : form.toLowerCase()),
    form.split("").map(escape).join(""),
  ]);
}

const oneOf = (choices: string[]): string => `(?:${[...new Set(choices)].join("|")})`;

function patternOf(token: string): string {
  // Inside a JSON document the text prints `key = `, and the page `"key": `.
  if (/^\s+=\s+$/.test(token)) return `(?:${BLANKS}=|"?(?<="):)${BLANKS}`;
  if (/forces replacement$/i.test(token)) return " ?(?:# )?forces replacement";
  if (/^\s+$/.test(token)) return BLANKS;
  if (token === "->" || token === "→") return ARROW;
  if (/^\\*"$/.test(token)) return `\\\\{0,${BACKSLASHES}}"`;
  if (/^\\+$/.test(token)) return `\\\\{1,${BACKSLASHES}}(?!\\\\)`;
  if (token.startsWith("\\")) {
    const units = token.split(/\\+u/i).slice(1);
    return oneOf(anySpelling(String.fromCharCode(...units.map((unit) => Number.parseInt(unit, 16)))));
  }
  if (/^U\+/i.test(token))
    return oneOf([literal(token), literal(String.fromCodePoint(Number.parseInt(token.slice(2), 16)))]);
  if (/^[iİ]$/i.test(token)) return "[iİ]";
  return /^[^<>&\u0080-\u{10ffff}]$/u.test(token) ? literal(token) : oneOf(anySpelling(token));
}

/** Only the text numbers a masked value, and can say that a value forces replacement before its arrow too. */
const ONLY_IN_TEXT = /((?<=\(sensitive value) \d+(?=\))| # forces replacement(?= -> ))/i;

const tokensOf = (text: string): string => (text.match(TOKEN) ?? []).map(patternOf).join("");

function sourceOf(text: string): string {
  return text
    .split(ONLY_IN_TEXT)
    .map((part, index) => (index % 2 === 0 ? tokensOf(part) : `(?:${literal(part)})?`))
    .join("");
}

/**
 * Finds the query in any case, however the page or the plan's text pads, quotes and escapes it. So a line that is
 * copied from one is found in the other. Null if there is nothing to find.
 */
export function patternFor(query: string): RegExp | null {
  const line = query.trim();
  if (line === "" || /[\n\r\f]/.test(line)) return null;
  const unsigned = line.replace(SIGN, "");
  // Only the text ends a list's item with a comma, and a removed value with `-> null`.
  const [, body = "", end = ""] = (unsigned === line ? null : /^(.+?)(\s+-> null,?|,)$/s.exec(unsigned)) ?? [
    "",
    unsigned,
  ];
  return new RegExp(sourceOf(body) + (end && `(?:${sourceOf(end)}|$)`), "gimu");
}

/** A line's key, old value and new value are drawn apart. This finds what a query that spans them has of each. */
export function patternForParts(query: string): RegExp | null {
  const parts = query.trim().split(/\s+=\s+|(?<="):\s+|\s*(?:->|→)\s*|\s+#\s+/);
  const sources = parts.flatMap((part) => patternFor(part)?.source ?? []);
  return sources.length > 0 ? new RegExp(sources.join("|"), "gimu") : null;
}
