import { setImmediate as nextTurn } from "node:timers/promises";
import { type Expression, type SelectQueryBuilder, sql, type SqlBool } from "kysely";
import type { Database, Tables } from "@/lib/db/tables";
import { contains } from "@/lib/db/text";
import { readHead } from "./append";
import { entryOf, searchable } from "./chain";
import type { Entry } from "./entry";
import { type AuditFilter, momentOf, wholeNameIn } from "./query";

/** The entries with `after < seq < before`, from one end. */
export interface Span {
  after: number;
  before: number;
  order: "asc" | "desc";
  limit: number;
}

export type Search = (span: Span) => Promise<Entry[]>;

type Entries = SelectQueryBuilder<Tables, "audit_entries", object>;

/** No index finds a kind, a time or a part of a name. Such a search reads this many entries at a time, and lets other work go between. */
const WINDOW = 4000;
/** They name someone whose approval an apply may rest on. */
const CONSENTS = ["voted", "approved", "overridden", "early-approved"];
const APPLIES = ["applied", "apply-failed"];
const MAX_NAMESAKES = 200;

/** `person` has a name, an id and an apply's approvers, on lines of their own and with commas between approvers. */
function names(whole: string): Expression<SqlBool> {
  const lines = sql`${"\n"} || replace(person, ', ', ${"\n"}) || ${"\n"}`;
  return contains(lines, `\n${whole.replaceAll(", ", "\n")}\n`);
}

function within<Row>(
  entries: SelectQueryBuilder<Tables, "audit_entries", Row>,
  { after, before }: Span,
): SelectQueryBuilder<Tables, "audit_entries", Row> {
  return entries.where("seq", ">", after).where("seq", "<", before);
}

async function byPerson(db: Database, entries: Entries, person: string): Promise<Entries> {
  const whole = wholeNameIn(person);
  const isNamed = whole === null ? contains("person", searchable(person)) : names(searchable(whole));
  // An apply has only its approvers' ids. Their names are in their votes.
  const consents = entries.where("kind", "in", CONSENTS).where(isNamed).select("person").distinct();
  const known = new Set<string>();
  await inWindows(
    async (span) => {
      const rows = await within(consents, span).limit(MAX_NAMESAKES).execute();
      const ids = new Set(rows.flatMap((row) => row.person?.split("\n").at(-1) ?? []));
      return [...ids].filter((id) => !known.has(id) && known.add(id));
    },
    { after: 0, before: (await readHead(db)).seq + 1, order: "desc", limit: MAX_NAMESAKES },
  );
  const ids = [...known].slice(0, MAX_NAMESAKES);
  return entries.where((row) => row.or([isNamed, row.and([row("kind", "in", APPLIES), row.or(ids.map(names))])]));
}

function byAddress(db: Database, entries: Entries, address: string, { after, before }: Span): Entries {
  const isAtAddress = contains("address", searchable(address));
  const plans = db.selectFrom("audit_resources").select("plan_id").where(isAtAddress);
  const near = db.selectFrom("audit_entries").select("plan_id").where("seq", ">", after).where("seq", "<", before);
  // The first release entered an apply of other changes under the approved plan, and entries never change.
  const applies = db.selectFrom("unapproved_applies").select("entry_seq");
  const misfiled = applies.where("entry_seq", ">", after).where("entry_seq", "<", before);
  // An entry about one resource is not found by the plan's other resources.
  return entries.where((row) =>
    row.or([
      isAtAddress,
      row.and([
        row("address", "is", null),
        row("plan_id", "in", plans.where("plan_id", "in", near)),
        row("seq", "not in", misfiled),
      ]),
      row(
        "seq",
        "in",
        misfiled.where((apply) =>
          apply.exists(plans.where("plan_id", "=", sql.ref<string>("unapproved_applies.plan_id"))),
        ),
      ),
    ]),
  );
}

/** It checks no access: the caller names the stacks. */
export async function searchFor(db: Database, filter: AuditFilter, stacks: string[] | "all"): Promise<Search> {
  const { person, address, plan, kind, from, to, flagged } = filter;
  let entries: Entries = db.selectFrom("audit_entries");
  if (stacks !== "all") entries = entries.where("stack", "in", stacks);
  if (person) entries = await byPerson(db, entries, person);
  if (plan) entries = entries.where("plan_id", "=", searchable(plan));
  if (kind) entries = entries.where("kind", "in", searchable(kind).split(/\s*,\s*/));
  if (from) entries = entries.where("at", ">=", momentOf(from, "from"));
  if (to) entries = entries.where("at", "<=", momentOf(to, "to"));
  if (flagged) entries = entries.where("flagged", "=", 1);

  const read: Search = async (span) => {
    const query = (address ? byAddress(db, entries, address, span) : entries).select(["data", "hash"]);
    return (await within(query, span).orderBy("seq", span.order).limit(span.limit).execute()).map(entryOf);
  };
  if (plan || !(address || person || kind || from || to)) return read;
  const end = (await readHead(db)).seq + 1;
  return (span) => inWindows(read, { ...span, before: Math.min(span.before, end) });
}

async function inWindows<T>(read: (span: Span) => Promise<T[]>, { after, before, order, limit }: Span): Promise<T[]> {
  const found: T[] = [];
  for (let done = 0; done < before - after - 1 && found.length < limit; done += WINDOW) {
    if (done > 0) await nextTurn();
    const window =
      order === "asc"
        ? { after: after + done, before: Math.min(before, after + done + WINDOW + 1) }
        : { after: Math.max(after, before - done - WINDOW - 1), before: before - done };
    found.push(...(await read({ ...window, order, limit: limit - found.length })));
  }
  return found;
}
