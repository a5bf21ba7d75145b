import { pino } from "pino";
import { Remotes } from "@/lib/proposal/remotes";
import { Fleet } from "@/lib/cluster/fleet";
import { withStoredPlan } from "@/lib/cluster/stored-plan";
import { Guarding } from "@/lib/guard/guarding";
import { done, fail, messageOf, type Outcome, type Problem } from "@/lib/outcome";
import { maskMessage } from "@/lib/mask/message";
import { alone } from "@/lib/replicas/alone";
import { Locks } from "@/lib/replicas/locks";
import type { Settings } from "@/lib/settings/settings";
import type { Stack } from "@/lib/stack/stack";
import { ApprovalStore } from "@/lib/approval/store";
import { locationOf } from "@/lib/db/database";
import { inspectDatabase, openExisting } from "@/lib/storage/inspect";
import type { Database } from "@/lib/db/tables";
import { openDatabase } from "@/lib/storage/open";
import { checkInstallation } from "./examine";
import { fault, named, unchecked, within } from "./findings";
import type { Installation } from "./installation";
import { type Report, reportOf } from "./report";
import { stackSection } from "./stack-groups";
import { checkStacks } from "./stacks";

type Place = Pick<Installation, "dataDir" | "timeoutMs">;

/** Why the server would not start. Nothing else can be checked then. */
export function cannotStart(detail: string): Report {
  const cause = fault("Countersign can't start with these settings.", "Fix what is named above, and run this again.");
  const rest = unchecked("Everything else.", "It takes settings that can be read.");
  const findings = [...named("config.file", { ...cause, detail }), ...named("config.rest", rest)];
  return reportOf([{ title: "Configuration", findings }], "installation", new Date());
}

/** The database if it has this release's tables, and null if there is none yet. The database's own check gives the cause of a failure. */
async function openRecords(settings: Settings, dataDir: string): Promise<Outcome<Database | null>> {
  const opened = await openExisting(locationOf(settings.database, dataDir));
  if (!opened.ok || opened.value === null) return opened;
  const found = await inspectDatabase(opened.value).catch(() => null);
  if (found?.pending === 0 && found.isCompatible) return opened;
  await opened.value.destroy();
  return found?.isCompatible ? done(null) : fail("unavailable", "Its schema is not this release's.");
}

async function emptyDatabase(): Promise<Database> {
  const opened = await openDatabase(":memory:");
  if (!opened.ok) throw new Error(opened.problem.detail);
  return opened.value;
}

/** A guarded stack's plan is the one that the guard received, and is not in the cluster. */
async function storedPlanProblem(fleet: Fleet, guarding: Guarding, stack: Stack): Promise<Problem | "unread" | null> {
  const cluster = fleet.clusters.get(stack.cluster);
  if (!cluster || guarding.guards(stack)) return "unread";
  const planName = await withStoredPlan(cluster, stack, (stored) =>
    stored.ok ? stored.value.planName : stored.problem,
  );
  if (typeof planName !== "string") return planName;
  return planName === stack.pendingPlan
    ? null
    : { code: "stale", detail: `The cluster holds ${planName}, which is not ${stack.pendingPlan}.` };
}

async function examine(settings: Settings, { dataDir, timeoutMs }: Place, remotes: Remotes): Promise<Report> {
  const checkedAt = new Date();
  const fleet = new Fleet(settings.clusters, (message) => maskMessage(message, settings.plans));
  fleet.start();
  const [records] = await Promise.all([
    within(timeoutMs, openRecords(settings, dataDir), null),
    ...[...fleet.clusters.values()].map((cluster) => cluster.untilTried(timeoutMs)),
  ]);
  const hasRecords = records?.ok === true;
  const db = (hasRecords ? records.value : null) ?? (await emptyDatabase());
  try {
    const guarding = await Guarding.open(settings.guard, db, alone(), pino({ enabled: false }));
    const installation: Installation = {
      ...{ settings, dataDir, timeoutMs, fleet, remotes, guarding, hasRecords },
      approvals: new ApprovalStore(db),
      pendingPlanProblem: (stack) => storedPlanProblem(fleet, guarding, stack),
    };
    const [sections, stacks] = await Promise.all([checkInstallation(installation), checkStacks(installation)]);
    return reportOf([...sections, stackSection(stacks, fleet.health)], "installation", checkedAt);
  } finally {
    fleet.stop();
    await db.destroy();
  }
}

/** Doctor in a process of its own. It fetches into `scratch`, since a server may be using the mirrors. */
export async function visit(settings: Settings, place: Place & { scratch: string }): Promise<Report> {
  const { repositories: allowed, ownRepository: own, git } = settings;
  let remotes: Remotes;
  try {
    remotes = new Remotes({ allowed, own, directory: place.scratch, committer: git.committer, locks: new Locks() });
  } catch (error) {
    return cannotStart(messageOf(error));
  }
  return examine(settings, place, remotes);
}
