import { searchFor } from "@/lib/audit/search";
import { commentsOf, threadsOf } from "@/lib/discussion/store";
import { Outbox } from "@/lib/notify/outbox";
import { refOfKey } from "@/lib/stack/ref";
import { ApprovalStore } from "@/lib/approval/store";
import { anyTable } from "@/lib/storage/backup/dump";
import { recordOf } from "../database";
import { EpisodeStore } from "@/lib/troubleshooting/episode-store";
import { FleetIndexStore } from "@/lib/fleet/index-store";
import { GuardStore } from "@/lib/guard/store";
import { PlanStore } from "@/lib/archive/store";
import { PreviewStore } from "@/lib/preview/store";
import { RunnerLogStore } from "@/lib/troubleshooting/log-store";
import type { Database } from "../tables";
import { VoteStore } from "@/lib/approval/vote-store";

const ALL = 10_000;

async function byKey<T>(keys: string[], read: (key: string) => Promise<T>) {
  return Object.fromEntries(await Promise.all(keys.map(async (key) => [key, await read(key)] as const)));
}

async function ofPlan(db: Database, id: string) {
  const [plans, approvals, votes] = [new PlanStore(db), new ApprovalStore(db), new VoteStore(db)];
  const record = (await plans.record(id))!;
  return {
    record,
    whole: await plans.whole(id),
    text: await plans.text(id),
    lastApplyAt: await plans.lastApplyAt(record.stack.cluster, record.uid, null),
    events: await approvals.events(id),
    rejection: await approvals.rejection(id),
    votes: await votes.votes(id, 1),
    reports: await votes.reports(id),
  };
}

async function ofStack(db: Database, key: string) {
  const stack = refOfKey(key);
  const [guard, episodes, logs] = [new GuardStore(db), new EpisodeStore(db), new RunnerLogStore(db)];
  const receipt = await guard.receipt(stack);
  const content = receipt && (await guard.content(stack, receipt));
  const threads = await threadsOf(db, stack);
  const ids = (items: { id: string }[]) => items.map(({ id }) => id);
  return {
    approvals: await new ApprovalStore(db).approvalsOf(stack),
    threads,
    comments: Object.fromEntries(await commentsOf(db, threads)),
    receipt,
    received: content && {
      parts: content.parts,
      facts: content.plan.facts,
      text: Buffer.from(content.plan.text).toString("base64"),
    },
    refusals: await guard.refusals(stack),
    episodes: await byKey(ids(await episodes.newest(stack, ALL)), (id) => episodes.withMessage(stack, id)),
    logs: await byKey(ids(await logs.runs(stack)), (id) => logs.read(stack, id)),
    previews: await new PreviewStore(db).ofStack(stack, ALL),
    addresses: await new FleetIndexStore(db).findAddresses([key], [""], ALL),
    waits: await new FleetIndexStore(db).waits("", key),
  };
}

/** Every record as the stores give it, in plain JSON. Releases' fixtures hold its result, so only ever add to it. */
export async function readRecords(db: Database) {
  const column = async (table: string, name: string) =>
    (await anyTable(db).selectFrom(table).select(name).orderBy(name).execute()).map((row) => String(row[name]));
  const parsed = async (table: string) => (await column(table, "data")).map((data) => recordOf({ data }));
  const records = {
    plans: await byKey(await column("plans", "id"), (id) => ofPlan(db, id)),
    stacks: await byKey(await column("audit_stacks", "stack"), (key) => ofStack(db, key)),
    proposals: await byKey(await column("proposals", "id"), (id) => new ApprovalStore(db).proposal(id)),
    outbox: await byKey(await column("outbox", "channel"), async (channel) =>
      (await new Outbox(db).waiting(channel, ALL)).sort((a, b) => a.message.id.localeCompare(b.message.id)),
    ),
    trail: await (await searchFor(db, {}, "all"))({ after: 0, before: ALL, order: "asc", limit: ALL }),
    notes: await parsed("audit_notes"),
    callers: await new GuardStore(db).callers(),
    recordedSince: await new FleetIndexStore(db).recordedSince(),
  };
  return JSON.parse(JSON.stringify(records)) as typeof records;
}
