import { LRUCache } from "lru-cache";
import { upTo } from "@/lib/cached";
import { lacksGuard } from "@/lib/approval/unguarded";
import { type SpecMark, specMarkOf } from "@/lib/approval/previewed";
import type { Approvals } from "@/lib/approval/approvals";
import type { Access } from "@/lib/auth/access";
import { sha256 } from "@/lib/sha256";
import type { User } from "@/lib/user";
import { familiesOf, type Likeness } from "@/lib/plan/review/alike";
import { diffRows, type Printed } from "@/lib/plan/review/compare";
import { type Entry, needsCare } from "@/lib/plan/review/entry";
import { isChanged, type Row } from "@/lib/plan/review/row";
import { isInProgress } from "@/lib/rules/approval";
import { shorten } from "@/lib/shorten";
import { matcher, type NumberedPage, type StackQuery } from "@/lib/stack/filter";
import type { PlanRecord } from "@/lib/archive/store";
import { pagesOf } from "./alike-pages";
import type { PlanListing, PlanListings } from "./listings";
import { toItems, type StackItemsDeps } from "@/lib/fleet/stack-items";

export interface Candidate extends Pick<PlanRecord, "id" | "name" | "stack" | "revision" | "plannedAt"> {
  /** Why this reader can't choose it, where that is known without reading Git. */
  obstacle: string | null;
  spec: SpecMark | null;
}

export interface Difference {
  entry: Entry;
  /** The lines that differ, as far as they fit. */
  rows: Row[];
  moreRows: number;
}

/** Plans that set the same values on the same addresses. */
export interface PlanGroup extends Pick<PlanRecord, "summary" | "risk" | "unparsedLines"> {
  plans: Candidate[];
  /** Those that need care come first. */
  entries: Entry[];
  moreEntries: number;
  hidesValues: boolean;
  /** They differ in values that stay as they are, or that give way to unknown ones. */
  differInContext: boolean;
  /** From the family's first group, for the others. */
  differs: { fromPlanId: string; shown: Difference[]; more: number; same: number; inFormat: boolean } | null;
}

type Voters = Awaited<ReturnType<Approvals["votersOf"]>>;

const ENTRIES_SHOWN = 6;
const DIFFERENCES_SHOWN = 3;
const ROWS_SHOWN = 6;
const ROW_LENGTH = 300;
/** Past this many lines, a change is compared on the comparison page only. */
const COMPARED_SIZE = 2000;
/** A family can have hundreds of groups, and each comparison reads two plans. */
const GROUPS_COMPARED = 10;

const isInside = ({ section }: Entry): boolean => section !== "outside";

/** Compares only the lines that change: ids differ between any two clusters. */
async function differingRows(before: PlanListing, after: PlanListing, anchor: string): Promise<Row[]> {
  const printed: Printed[] = [];
  for (const listing of [before, after]) {
    const entry = await listing.find(anchor);
    if (entry) printed.push({ entry, rows: (await listing.rows(entry)).filter(isChanged) });
  }
  const [first, second] = printed;
  if (!first || !second) return [];
  // The lines of a create and of an update have nothing in common, and the verbs say so sooner.
  const shown = (one: Printed): Printed => (first.entry.action === second.entry.action ? one : { ...one, rows: [] });
  return diffRows(shown(first), shown(second)).filter(isChanged);
}

/** The plans that wait, sorted by how alike they are, so that one reading can cover many. */
export class AlikePlans {
  /** By digest. Plans that touch the same `addresses` are often one module's, in several stacks. */
  private readonly keys = new LRUCache<string, { changes: string; addresses: string }>(upTo(10_000));

  constructor(
    private readonly deps: StackItemsDeps & { access: Access },
    private readonly listings: PlanListings,
    private readonly approvals: Pick<Approvals, "votersOf">,
  ) {}

  /** Its items are families, and its total counts plans. */
  async page(user: User, query: StackQuery, wanted: number): Promise<NumberedPage<PlanGroup[]>> {
    const plans = [];
    for (const record of await this.waiting(user, query)) plans.push({ record, ...(await this.likenessOf(record)) });
    const all = familiesOf(plans).map((groups) => groups.map((group) => group.map(({ record }) => record)));
    const pages = pagesOf(all);
    const page = Math.min(wanted, pages.length);
    const shown = pages[page - 1] ?? [];
    const voters = await this.approvals.votersOf(shown.flat(2));
    // In turn, since each may hold a large plan's list.
    const families: PlanGroup[][] = [];
    for (const groups of shown) families.push(await this.family(user, groups, voters));
    return { items: families, total: plans.length, page, pages: pages.length };
  }

  private async waiting(user: User, query: StackQuery): Promise<PlanRecord[]> {
    const { fleet, access, plans } = this.deps;
    const matches = matcher(query);
    const waits = fleet.stacks.filter(
      (one) => one.phase === "awaiting-approval" && !one.isPreview && matches(one) && !lacksGuard(this.deps, one),
    );
    const ids: string[] = [];
    for (const { pendingPlan, approval } of await toItems(this.deps, await access.visible(user, waits, (s) => s))) {
      if (!pendingPlan?.id || pendingPlan.rejection || pendingPlan.stale || isInProgress(approval)) continue;
      ids.push(pendingPlan.id);
    }
    const records = await plans.records(ids);
    return ids.flatMap((id) => records.get(id) ?? []);
  }

  private async likenessOf({ id, digest, complete, unparsedLines, stack }: PlanRecord): Promise<Likeness> {
    let keys = this.keys.get(digest);
    if (keys === undefined) {
      const entries = (await this.deps.plans.indexes.entries(id)).filter(isInside);
      const hashOf = (parts: string[]): string => sha256(JSON.stringify(parts));
      const addresses = entries.filter(({ section }) => section === "changes").map(({ address }) => address);
      keys = {
        changes: hashOf(entries.map(({ anchor, likeness }) => `${anchor} ${likeness}`)),
        addresses: addresses.length === 0 ? digest : hashOf(addresses.sort()),
      };
      this.keys.set(digest, keys);
    }
    // What we could not read may differ in any way.
    const changes = complete && unparsedLines === 0 ? keys.changes : id;
    return { changes, kinship: [`${stack.namespace}/${stack.name}`, keys.addresses] };
  }

  private async family(user: User, groups: PlanRecord[][], voters: Voters): Promise<PlanGroup[]> {
    const base = groups[0]?.[0];
    const family: PlanGroup[] = [];
    for (const [index, records] of groups.entries()) {
      const [first] = records;
      if (!first || !base) continue;
      const { summary, unparsedLines } = first;
      const entries = (await this.listings.plan(first)).entries.filter(isInside);
      family.push({
        ...{ summary, unparsedLines, risk: first.risk },
        plans: await Promise.all(records.map((record) => this.candidate(user, record, voters))),
        entries: [...entries.filter(needsCare), ...entries.filter((one) => !needsCare(one))].slice(0, ENTRIES_SHOWN),
        moreEntries: Math.max(0, entries.length - ENTRIES_SHOWN),
        hidesValues: records.some(
          ({ sensitiveNames, hasPlaceholders }) => sensitiveNames.length > 0 || hasPlaceholders,
        ),
        differInContext: records.some(({ digest }) => digest !== first.digest),
        differs: index === 0 ? null : await this.differences(base, first, index < GROUPS_COMPARED),
      });
    }
    return family;
  }

  private async candidate(user: User, record: PlanRecord, voters: Voters): Promise<Candidate> {
    const { id, name, stack, revision, plannedAt, complete } = record;
    const obstacles = [
      !(await this.deps.access.allows(user, "approve", stack)) && "Needs the right to approve",
      !complete && "Can't be read whole",
      !this.deps.fleet.isCurrent(stack.cluster) && "Its cluster can't be reached",
      this.deps.access.personal(user, voters.get(id) ?? (() => false)) && "You have voted",
    ];
    const obstacle = obstacles.find((one) => one !== false) ?? null;
    const live = this.deps.fleet.stack(stack);
    return { id, name, stack, revision, plannedAt, obstacle, spec: live ? specMarkOf(live) : null };
  }

  private async differences(base: PlanRecord, other: PlanRecord, withRows: boolean): Promise<PlanGroup["differs"]> {
    const inFormat = base.format !== other.format;
    const [before, after] = [await this.listings.open(base), await this.listings.open(other)];
    const compared = await (await this.listings.comparison(before, after)).entries();
    const likeness = async (listing: PlanListing): Promise<Map<string, string>> =>
      new Map((await listing.entries()).map((one) => [one.anchor, one.likeness]));
    const [was, is] = [await likeness(before), await likeness(after)];
    const differing = compared.filter(isInside).filter(({ anchor }) => was.get(anchor) !== is.get(anchor));
    const same = (await after.entries()).filter(isInside).filter(({ anchor }) => was.get(anchor) === is.get(anchor));
    const shown: Difference[] = [];
    for (const entry of inFormat ? [] : differing.slice(0, DIFFERENCES_SHOWN)) {
      const isCompared = withRows && entry.since === "differs" && entry.size <= COMPARED_SIZE;
      const changed = isCompared ? await differingRows(before, after, entry.anchor) : [];
      const rows = changed.slice(0, ROWS_SHOWN).map((row) => ({ ...row, value: shorten(row.value, ROW_LENGTH) }));
      shown.push({ entry, rows, moreRows: changed.length - rows.length });
    }
    return { fromPlanId: base.id, shown, more: differing.length - shown.length, same: same.length, inFormat };
  }
}
