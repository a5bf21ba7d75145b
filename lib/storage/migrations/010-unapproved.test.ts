import { expect, test } from "vitest";
import { appendEntries } from "@/lib/audit/append";
import { withResources } from "@/lib/audit/resources";
import { searchFor } from "@/lib/audit/search";
import { MIGRATIONS } from "../migrations";
import { KINDS, newLocation, opened } from "@/lib/db/testing/databases";
import { WEB } from "@/lib/db/testing/samples";
import { UnapprovedStore } from "@/lib/audit/unapproved-store";

const WHOLE = { after: 0, before: 100, order: "asc" as const, limit: 100 };
const searchEntries = async (db, filter) => (await searchFor(db, filter, "all"))(WHOLE);

test.for(KINDS)(
  "%s: older applies raise nothing, keep their entries, and are found by what they changed",
  async (kind) => {
    const location = await newLocation(kind);
    const old = await opened(location, MIGRATIONS.slice(0, 8));
    const applied = (planId: string, day: number, more: object) => ({
      kind: "applied",
      stack: WEB,
      planId,
      at: `2026-01-0${day}`,
      ...more,
    });
    await appendEntries(old, [
      applied("approved", 1, {
        flag: "The plan that the controller made again differs.",
        facts: { approval: "a", appliedPlanId: "destroy" },
      }),
      applied("again", 2, { flag: "It was applied under an approval that an earlier apply had already used." }),
      applied("ordinary", 3, { facts: { appliedPlanId: "ordinary" } }),
    ]);
    const resources = Object.entries({ approved: "pool", destroy: "database", ordinary: "pool" });
    await old
      .insertInto("audit_resources")
      .values(resources.map(([plan_id, address]) => ({ plan_id, address })))
      .execute();
    const before = await searchEntries(old, {});
    await old.destroy();

    const db = await opened(location);
    const store = new UnapprovedStore(db);
    expect(await store.open()).toEqual([]);
    expect(await store.ofStack(WEB)).toMatchObject([
      { cause: "spent", planId: "again" },
      { cause: "other-changes", planId: "destroy", approvedPlanId: "approved", approvalId: "a", stack: WEB },
    ]);
    expect(await searchEntries(db, {})).toEqual(before);
    expect(await searchEntries(db, { address: "database" })).toEqual([before[0]]);
    expect(await withResources(db, [before[0]], "database")).toMatchObject([
      { resources: { items: [{ address: "database", action: null }], total: 1 } },
    ]);
    expect(await searchEntries(db, { address: "pool" })).toEqual([before[2]]);
  },
);
