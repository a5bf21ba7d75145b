import { stringify } from "csv-stringify/sync";
import { canonical } from "./chain";
import type { ShownEntry } from "./entry";

interface Format {
  start: string;
  print(entries: ShownEntry[]): string;
}

/** An apply is the controller's doing, on its approvers' word. A flagged one may name someone who approved something else. */
function behind({ actor, facts, flag }: ShownEntry): ShownEntry["actor"] {
  const id = flag === null && facts.approvedBy ? String(facts.approvedBy) : null;
  return actor ?? (id === null ? null : { name: id, id, source: "countersign" });
}

function addressesOf({ address, resources }: ShownEntry): string | null {
  if (!resources) return address;
  const rest = resources.total - resources.items.length;
  return [...resources.items.map((one) => one.address), ...(rest > 0 ? [`and ${rest} more`] : [])].join("\n");
}

const COLUMNS: Record<string, (entry: ShownEntry) => string | number | null | undefined> = {
  at: ({ at }) => at,
  kind: ({ kind }) => kind,
  stack: ({ stack }) => stack,
  actor: (entry) => behind(entry)?.name,
  actor_id: (entry) => behind(entry)?.id,
  actor_source: (entry) => behind(entry)?.source,
  flag: ({ flag }) => flag,
  detail: ({ detail }) => detail,
  address: addressesOf,
  plan_id: ({ planId }) => planId,
  url: ({ url }) => url,
  facts: ({ facts }) => canonical(facts),
  recorded_at: ({ recordedAt }) => recordedAt,
  seq: ({ seq }) => seq,
  hash: ({ hash }) => hash,
  action: ({ resources }) => resources?.items.map(({ action }) => action ?? "unknown").join("\n"),
};

/** csv-stringify's own guard looks at the first character only, and some spreadsheets skip blanks before a formula. */
const FORMULA = /^[\t\r\n]|^[\s\p{C}]*[=+\-@＝＋－＠]/u;

function csv(rows: (string | number | null | undefined)[][]): string {
  const cast = { string: (text: string) => (FORMULA.test(text) ? `'${text}` : text) };
  return stringify(rows, { cast, quoted: true, record_delimiter: "windows" });
}

export const FORMATS: Record<"csv" | "jsonl", Format> = {
  csv: {
    // Without the byte order mark, Excel misreads every name with an accent.
    start: `\uFEFF${csv([Object.keys(COLUMNS)])}`,
    print: (entries) => csv(entries.map((entry) => Object.values(COLUMNS).map((cell) => cell(entry)))),
  },
  jsonl: {
    start: "",
    print: (entries) => entries.map((entry) => `${canonical(entry)}\n`).join(""),
  },
};
