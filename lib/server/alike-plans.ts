import { LRUCache } from "lru-cache";
import type { Context } from "@/lib/approval/context";
import type { User } from "@/lib/auth/user";
import { sha256 } from "@/lib/plan/digest";
import { familiesOf } from "@/lib/plan/review/alike";
import { type Entry, needsCare } from "@/lib/plan/review/entry";
import { withFindings } from "@/lib/plan/review/risk";
import type { Row } from "@/lib/plan/review/row";
import { matcher, type StackQuery } from "@/lib/stack/filter";
import type { PlanRecord } from "@/lib/store/plans";
import type { Sheets } from "./review/sheets";
import { toItems } from "./stack-items";

export interface Candidate extends Pick<PlanRecord, "id" | "name" | "stack" | "revision" | "plannedAt"> {
  /** Why this reader can't choose it, where that is known without reading Git. */
  obstacle: string | null;
}

export interface Difference {
  entry: Entry;
  /** The lines that differ, as far as they fit. */
  rows: Row[];
  moreRows: number;
}

/** Plans whose masked changes are the same. */
export interface PlanGroup extends Pick<PlanRecord, "digest" | "summary" | "risk" | "unparsedLines" | "format"> {
  plans: Candidate[];
  /** Those that need care come first. */
  entries: Entry[];
  moreEntries: number;
  hidesValues: boolean;
  /** From the family's first group, for the others. */
  differs: { fromPlanId: string; shown: Difference[]; more: number; same: number; inFormat: boolean } | null;
}

export interface AlikePage {
  families: PlanGroup[][];
  planCount: number;
  page: number;
  pageCount: number;
}

const FAMILIES_PER_PAGE = 20;
const ENTRIES_SHOWN = 6;
const DIFFERENCES_SHOWN = 3;
const ROWS_SHOWN = 6;
const ROW_LENGTH = 300;
/** Past this many lines, a change is compared on the comparison page only. */
const COMPARED_SIZE = 2000;
/** A family can have hundreds of groups, and each comparison reads two plans. */
const GROUPS_COMPARED = 10;

/** The plans that wait, sorted by how alike they are, so that one reading can cover many. */
export class AlikePlans {
  private readonly addressKeys = new LRUCache<string, string>({ max: 10_000 });

  constructor(
    private readonly context: Context,
    private readonly sheets: Sheets,
  ) {}

  async page(user: User, query: StackQuery, wanted: number): Promise<AlikePage> {
    const plans = [];
    for (const record of await this.waiting(user, query)) {
      const { namespace, name } = record.stack;
      const digest = `${record.digest} ${record.complete} ${record.unparsedLines}`;
      plans.push({ record, digest, kinship: [`${namespace}/${name}`, await this.addressKey(record)] });
    }
    const all = familiesOf(plans).map((groups) => groups.map((group) => group.map(({ record }) => record)));
    const pageCount = Math.max(1, Math.ceil(all.length / FAMILIES_PER_PAGE));
    const page = Math.min(wanted, pageCount);
    const families: PlanGroup[][] = [];
    for (const groups of all.slice((page - 1) * FAMILIES_PER_PAGE, page * FAMILIES_PER_PAGE)) {
      families.push(await this.family(user, groups));
    }
    return { families, planCount: plans.length, page, pageCount };
  }

  private async waiting(user: User, query: StackQuery): Promise<PlanRecord[]> {
    const { fleet, access, plans } = this.context;
    const matches = matcher(query);
    const waits = fleet.stacks.filter((one) => one.phase === "awaiting-approval" && !one.isPreview && matches(one));
    const records: PlanRecord[] = [];
    for (const { pendingPlan, approval } of await toItems(this.context, await access.visible(user, waits, (s) => s))) {
      if (!pendingPlan?.id || pendingPlan.rejection || pendingPlan.stale) continue;
      if (approval && !approval.hasEnded && approval.state !== "stalled") continue;
      const record = await plans.record(pendingPlan.id);
      if (record) records.push(record);
    }
    return records;
  }

  /** The same for plans that touch the same addresses, such as one module's in several stacks. */
  private async addressKey({ id, digest }: PlanRecord): Promise<string> {
    let key = this.addressKeys.get(digest);
    if (key === undefined) {
      const addresses = (await this.context.plans.head(id)).changes.map(({ address }) => address).sort();
      key = addresses.length === 0 ? digest : sha256(JSON.stringify(addresses));
      this.addressKeys.set(digest, key);
    }
    return key;
  }

  private async family(user: User, groups: PlanRecord[][]): Promise<PlanGroup[]> {
    const base = groups[0]?.[0];
    const family: PlanGroup[] = [];
    for (const [index, records] of groups.entries()) {
      const [first] = records;
      if (!first || !base) continue;
      const { digest, summary, unparsedLines, format } = first;
      const { entries: all } = await this.sheets.plan(first);
      const entries = all.filter(({ section }) => section !== "outside");
      family.push({
        ...{ digest, summary, unparsedLines, format, risk: withFindings(first.risk, all) },
        plans: await Promise.all(records.map((record) => this.candidate(user, record))),
        entries: [...entries.filter(needsCare), ...entries.filter((one) => !needsCare(one))].slice(0, ENTRIES_SHOWN),
        moreEntries: Math.max(0, entries.length - ENTRIES_SHOWN),
        hidesValues: first.sensitiveNames.length > 0,
        differs: index === 0 ? null : await this.differences(base, first, index < GROUPS_COMPARED),
      });
    }
    return family;
  }

  private async candidate(user: User, record: PlanRecord): Promise<Candidate> {
    const { id, name, stack, revision, plannedAt, complete } = record;
    const obstacles = [
      !(await this.context.access.allows(user, "approve", stack)) && "Takes the right to approve",
      !complete && "Can't be read whole",
      !this.context.fleet.isCurrent(stack.cluster) && "Its cluster can't be reached",
    ];
    return { id, name, stack, revision, plannedAt, obstacle: obstacles.find((one) => one !== false) ?? null };
  }

  private async differences(base: PlanRecord, other: PlanRecord, withRows: boolean): Promise<PlanGroup["differs"]> {
    const sheet = await this.sheets.comparison(base, other);
    const inFormat = base.format !== other.format;
    const shown: Difference[] = [];
    for (const entry of inFormat ? [] : sheet.entries.slice(0, DIFFERENCES_SHOWN)) {
      const isCompared = withRows && entry.since === "differs" && entry.size <= COMPARED_SIZE;
      const changed = isCompared ? (await sheet.rows(entry)).filter(({ op }) => op !== "same") : [];
      const rows = changed.slice(0, ROWS_SHOWN).map((row) => ({
        ...row,
        value: row.value.length > ROW_LENGTH ? `${row.value.slice(0, ROW_LENGTH)}…` : row.value,
      }));
      shown.push({ entry, rows, moreRows: changed.length - rows.length });
    }
    return { fromPlanId: base.id, shown, more: sheet.entries.length - shown.length, same: sheet.same, inFormat };
  }
}
