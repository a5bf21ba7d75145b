import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Logger } from "pino";
import type { Registry } from "prom-client";
import { Approvals } from "@/lib/approval/approvals";
import { AutoApprover } from "@/lib/approval/auto-approver";
import { Batches } from "@/lib/approval/batches";
import type { Context } from "@/lib/approval/context";
import { Decisions } from "@/lib/approval/decisions";
import { Follower } from "@/lib/approval/follower";
import { Ledger } from "@/lib/approval/ledger";
import { Remotes } from "@/lib/approval/remotes";
import { Rulebook } from "@/lib/approval/rulebook";
import { StackActions } from "@/lib/approval/stack-actions";
import { Turns } from "@/lib/approval/turns";
import { AuditTrail } from "@/lib/audit/trail";
import { Witness } from "@/lib/audit/witness";
import { Access } from "@/lib/auth/access";
import { Gate } from "@/lib/auth/gate";
import { Sso } from "@/lib/auth/sso";
import type { User } from "@/lib/auth/user";
import { Fleet } from "@/lib/cluster/fleet";
import { Discussion } from "@/lib/discussion/discussion";
import type { ReadCall } from "@/lib/guard/call";
import { Guarding } from "@/lib/guard/guarding";
import { startGuard } from "@/lib/guard/start";
import { GuardViews } from "@/lib/guard/views";
import { done, fail, messageOf, type Outcome } from "@/lib/outcome";
import { maskMessage } from "@/lib/plan/mask-message";
import type { StackRef } from "@/lib/stack/ref";
import { ApprovalStore } from "@/lib/store/approvals";
import { openDatabase } from "@/lib/store/database";
import { EpisodeStore } from "@/lib/store/episodes";
import type { PackPlan } from "@/lib/store/packed-plan";
import { PlanStore } from "@/lib/store/plans";
import { AlikePlans } from "./alike-plans";
import { Archiver } from "./archiver";
import { CodeChanges } from "./code-changes";
import { type FleetScreens, startFleetScreens } from "./fleet/screens";
import { EventStream } from "./http/event-stream";
import { type Inbox, inboxOf } from "./inbox";
import { createMetrics } from "./metrics";
import { Notifications } from "./notifications";
import { type PastPlan, pastPlansOf, type PlanStatus, planStatusOf } from "./plan-status";
import { Plans } from "./plans";
import { readiness } from "./readiness";
import { PlanReview } from "./review/plan-review";
import { Sheets } from "./review/sheets";
import type { Settings } from "./settings";
import { Stacks } from "./stacks";
import { Episodes } from "./troubleshooting/episodes";
import { startTroubleshooting, type Troubleshooting } from "./troubleshooting/troubleshooting";

/** All that pages and handlers can call. */
export interface Services {
  url: string;
  notice: string | null;
  log: Logger;
  gate: Gate;
  access: Access;
  events: EventStream;
  metrics: Registry;
  stacks: Stacks;
  fleet: FleetScreens;
  troubleshooting: Troubleshooting;
  plans: Plans;
  guard: GuardViews;
  review: PlanReview;
  code: CodeChanges;
  approvals: Approvals;
  automatic: AutoApprover;
  batches: Batches;
  alike: AlikePlans;
  decisions: Decisions;
  actions: StackActions;
  audit: AuditTrail;
  witness: Pick<Witness, "catchUp">;
  discussion: Discussion;
  inbox(user: User): Promise<Inbox>;
  pastPlans(user: User, stack: StackRef): Promise<PastPlan[]>;
  planStatus(user: User, planId: string): Promise<Outcome<PlanStatus>>;
  /** Every cluster has answered or failed once, and its plans are archived. One that hangs is not waited for. */
  isReady(): boolean;
  stop(): Promise<void>;
}

declare global {
  var countersign: Services | undefined;
}

export interface Surroundings {
  dataDir: string;
  log: Logger;
  pack: PackPlan;
  readCall: ReadCall;
}

/** Wires the parts together and starts the background work. */
export async function startServices(
  settings: Settings,
  { dataDir, log, pack, readCall }: Surroundings,
): Promise<Outcome<Services>> {
  const { url, git, tokenCluster } = settings;
  let remotes: Remotes;
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    const directory = join(dataDir, "mirrors");
    remotes = new Remotes({
      allowed: settings.repositories,
      own: settings.ownRepository,
      directory,
      committer: git.committer,
    });
  } catch (error) {
    return fail("invalid", `Can't start: ${messageOf(error)}`);
  }
  const database = await openDatabase(join(dataDir, "countersign.db"));
  if (!database.ok) return database;

  const stores = { plans: new PlanStore(database.value), approvals: new ApprovalStore(database.value) };
  const fleet = new Fleet(settings.clusters, (message) => maskMessage(message, settings.plans));
  const access = new Access(fleet, log);
  const guarding = await Guarding.open(settings.guard, database.value);
  const archiver = new Archiver(fleet, stores, pack, log, guarding);
  const ledger = new Ledger(stores.approvals);
  const signIn = "kind" in settings.signIn ? settings.signIn : new Sso(url, settings.signIn, database.value, log);
  const episodes = new Episodes(fleet, new EpisodeStore(database.value), log);
  const notifier = new Notifications(settings.notifications, {
    url,
    database: database.value,
    fleet,
    archiver,
    episodes,
    stores,
    log,
  });
  const context: Context = {
    ...{ url, access, fleet, remotes, ledger, notifier, log },
    rules: new Rulebook(settings, database.value),
    committer: git.committer,
    pollMs: git.pollSeconds * 1000,
    stallMs: settings.approvals.stallSeconds * 1000,
    sightings: archiver,
    guarding,
    plans: stores.plans,
  };
  const guard = await startGuard(context, archiver, readCall);
  if (!guard.ok) return database.value.destroy().then(() => guard);
  const follower = new Follower(context);
  const turns = new Turns();
  const events = new EventStream(access, log);
  const actions = new StackActions(context, follower, turns);
  const stacks = new Stacks(context, actions);
  const plans = new Plans(stores.plans, access, fleet, archiver);

  const sheets = new Sheets(stores.plans);
  const approvals = new Approvals(context, follower, turns);
  const automatic = new AutoApprover(context, approvals);
  const witness = await Witness.open(context, database.value);
  const metrics = createMetrics(fleet, events);

  const stackChanged: typeof events.stackChanged = (stack) => {
    events.stackChanged(stack);
    follower.stackChanged(stack);
    automatic.stackChanged(stack);
    witness.stackChanged(stack);
  };
  fleet.on("stack", stackChanged);
  archiver.on("seen", stackChanged);
  ledger.on("changed", (stack) => events.stackChanged(stack));
  fleet.on("health", ({ name, state, error }) => {
    log[state === "live" ? "info" : "warn"](
      { cluster: name, state, cause: error ?? undefined },
      "cluster state changed",
    );
    events.anythingChanged();
    follower.wake();
  });
  const screens = startFleetScreens(context, { database: database.value, stacks, archiver, events });
  const troubleshooting = await startTroubleshooting({
    context,
    database: database.value,
    episodes,
    archiver,
    mask: (text) => maskMessage(text, settings.plans),
    config: settings.runnerLogs,
    changed: (stack) => events.stackChanged(stack),
  });
  await episodes.start();
  await notifier.start(metrics);
  fleet.start();
  follower.start();
  automatic.start();

  return done({
    ...{ url, log, access, events, metrics, stacks, plans, actions, approvals, automatic, witness },
    guard: new GuardViews(context),
    notice: settings.notice ?? null,
    gate: new Gate(signIn, url, tokenCluster === undefined ? undefined : fleet.clusters.get(tokenCluster), log),
    review: new PlanReview(plans, stores.plans, sheets),
    code: new CodeChanges(plans, remotes, fleet),
    audit: new AuditTrail(database.value, access),
    discussion: new Discussion(context, database.value, sheets),
    fleet: screens,
    troubleshooting,
    batches: new Batches(context, approvals, follower, turns),
    alike: new AlikePlans(context, sheets),
    decisions: new Decisions(context, follower, turns),
    inbox: (user) => inboxOf(context, stacks, actions, user),
    pastPlans: (user, stack) => pastPlansOf(context, plans, user, stack),
    planStatus: (user, planId) => planStatusOf(context, plans, user, planId),
    isReady: readiness(fleet.clusters, archiver),
    stop: async () => {
      events.close();
      await guard.value.stop();
      archiver.stop();
      await automatic.stop();
      await follower.stop();
      await witness.stop();
      await screens.stop();
      await troubleshooting.stop();
      fleet.stop();
      await episodes.stop();
      await notifier.stop();
      await database.value.destroy();
    },
  });
}
