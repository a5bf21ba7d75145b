import type { Logger } from "pino";
import type { Registry } from "prom-client";
import type { Approvals } from "@/lib/approval/approvals";
import { AutoApprover } from "@/lib/approval/auto-approver";
import type { Batches } from "@/lib/approval/batches";
import type { CaseDeps } from "@/lib/approval/case-file";
import { Decisions } from "@/lib/approval/decisions";
import { startPolicyChecker } from "@/lib/approval/policy-checker";
import { StackActions } from "@/lib/actions/stack-actions";
import { narrowVotes } from "@/lib/approval/vote-store";
import { AuditTrail } from "@/lib/audit/trail";
import type { StackItemsDeps } from "@/lib/fleet/stack-items";
import { UnapprovedApplies } from "@/lib/monitor/unapproved";
import { AuditRecorder } from "@/lib/monitor/recorder";
import type { Access } from "@/lib/auth/access";
import { Gate } from "@/lib/auth/gate";
import { Sso } from "@/lib/auth/sso";
import type { User } from "@/lib/user";
import type { Limits } from "@/lib/config/limits";
import { Discussion } from "@/lib/discussion/discussion";
import { Checkups } from "@/lib/doctor/checkups";
import { startGuard } from "@/lib/webhook/start";
import { GuardViews } from "@/lib/review/guard-views";
import { done, type Outcome } from "@/lib/outcome";
import { maskMessage } from "@/lib/mask/message";
import type { StackRef } from "@/lib/stack/ref";
import { retentionJob } from "@/lib/retention/retention";
import { StoredTexts } from "@/lib/archive/text-store";
import { AlikePlans } from "@/lib/review/alike-plans";
import { CauseFinder } from "@/lib/review/causes";
import { CodeChanges } from "@/lib/review/code-changes";
import { buildApproving } from "./approving";
import { buildCore, type Surroundings } from "./core";
import { Changes } from "@/lib/change/changes";
import { Reporter } from "@/lib/change/reporter";
import { EpisodeStore } from "@/lib/troubleshooting/episode-store";
import { type FleetScreens, startFleetScreens } from "@/lib/fleet/screens";
import { EventStream } from "@/lib/http/event-stream";
import { EarlyApprovals } from "@/lib/preview/early-approvals";
import { EarlyApprover } from "@/lib/preview/early-approver";
import { EarlyStore } from "@/lib/preview/early-store";
import { Previews } from "@/lib/preview/previews";
import { PreviewRecorder } from "@/lib/preview/recorder";
import { PreviewStore } from "@/lib/preview/store";
import { Briefs } from "@/lib/fleet/briefs";
import type { InboxQuery } from "@/lib/stack/inbox-query";
import { type Inbox, inboxOf } from "@/lib/fleet/inbox";
import { createMetrics } from "@/lib/telemetry/metrics";
import { measureWork } from "@/lib/telemetry/metrics-work";
import { type PastPlan, pastPlansOf, type PlanStatus, planStatusOf } from "@/lib/review/plan-status";
import { Plans } from "@/lib/review/plans";
import { readiness } from "@/lib/fleet/readiness";
import { PlanReview } from "@/lib/review/plan-review";
import { PlanListings } from "@/lib/review/listings";
import { ManifestHistories } from "@/lib/review/manifest-commits";
import type { Settings } from "@/lib/settings/settings";
import { knownBy } from "@/lib/fleet/states";
import { Stacks } from "@/lib/fleet/stacks";
import { startMaskingAgain } from "@/lib/archive/mask-again";
import { openStorage } from "@/lib/storage/open";
import { startTextArchiver } from "@/lib/archive/text-archiver";
import { startTroubleshooting, type Troubleshooting } from "@/lib/troubleshooting/troubleshooting";
import { VariableChanges } from "@/lib/actions/variable-changes";

/** All that pages and handlers can call. */
export interface Services {
  url: string;
  notice: string | null;
  log: Logger;
  limits: Limits;
  gate: Gate;
  access: Access;
  events: EventStream;
  metrics: Registry;
  stacks: Stacks;
  fleet: FleetScreens;
  changes: Changes;
  reporter: Reporter;
  troubleshooting: Troubleshooting;
  previews: Previews;
  early: EarlyApprovals;
  plans: Plans;
  guard: GuardViews;
  review: PlanReview;
  code: CodeChanges;
  causes: CauseFinder;
  approvals: Approvals;
  automatic: AutoApprover;
  batches: Batches;
  alike: AlikePlans;
  decisions: Decisions;
  actions: StackActions;
  audit: AuditTrail;
  unapproved: UnapprovedApplies;
  recorder: Pick<AuditRecorder, "catchUp">;
  discussion: Discussion;
  doctor: Checkups;
  briefs: Pick<Briefs, "idle">;
  inbox(user: User, query?: InboxQuery): Promise<Inbox>;
  pastPlans(user: User, stack: StackRef): Promise<PastPlan[]>;
  planStatus(user: User, planId: string): Promise<Outcome<PlanStatus>>;
  /** Null once every cluster has answered or failed, and its plans are archived. One that hangs is not waited for. */
  whyNotReady(): string | null;
  /** From now on we are not ready, so that a load balancer stops sending to us. Requests are still served. */
  leave(): void;
  /** Guard calls that are under way get `graceMs` to end. */
  stop(graceMs?: number): Promise<void>;
}

declare global {
  var countersign: Services | undefined;
}

/** Wires the parts together and starts the background work. */
export async function startServices(settings: Settings, surroundings: Surroundings): Promise<Outcome<Services>> {
  const { url, tokenCluster, limits } = settings;
  const { dataDir, log, packText, readCall } = surroundings;
  const storage = await openStorage(settings.database, dataDir, log);
  if (!storage.ok) return storage;
  const { database, replicas } = storage.value;
  const stopMasking = await startMaskingAgain(database, surroundings.pack, settings.plans.maskAttributes, log);
  const close = (): Promise<void> =>
    stopMasking()
      .then(() => replicas.stop())
      .then(() => database.destroy());
  const core = await buildCore(settings, storage.value, surroundings);
  if (!core.ok) return close().then(() => core);
  const { fleet, access, remotes, plans, observedPlans, guarding, ledger, rules, archiver, episodes, notifier } =
    core.value;
  const { committer } = settings.git;
  const { unguarded } = settings.approvals;
  const pollMs = settings.git.pollSeconds * 1000;

  const cases: CaseDeps = { access, fleet, remotes, plans, ledger, rules };
  const items: StackItemsDeps = { fleet, remotes, plans, observedPlans, episodes, ledger, guarding, unguarded };

  const guard = await startGuard({ ...cases, guarding, unguarded, notifier, url, replicas, log }, archiver, readCall);
  if (!guard.ok) return close().then(() => guard);

  const signIn =
    "kind" in settings.signIn
      ? settings.signIn
      : new Sso(url, settings.signIn, database, log, replicas.locks, (user) => narrowVotes(database, user));
  const { reconciler, proposer, approvals, batches } = buildApproving(settings, core.value, replicas, log);
  const events = new EventStream(access, log);
  const actions = new StackActions(
    { access, fleet, remotes, ledger, guarding, unguarded, replicas, url, committer, pollMs },
    reconciler,
  );
  const stacks = new Stacks({ ...items, access }, actions);
  const shownPlans = new Plans(plans, access, fleet, items);
  const listings = new PlanListings(plans);
  const texts = new StoredTexts(database);
  const textArchiver = startTextArchiver({ fleet, observedPlans, guarding, log }, texts, packText);
  const automatic = new AutoApprover({ ...cases, observedPlans, pollMs, log }, approvals);
  const [previewStore, earlyStore] = [new PreviewStore(database), new EarlyStore(database)];
  const previewRecorder = new PreviewRecorder({ fleet, remotes, observedPlans, log }, previewStore);
  const previews = new Previews({ ...cases, observedPlans, log }, previewRecorder, previewStore, earlyStore);
  const earlyApprover = new EarlyApprover(
    { ...cases, observedPlans, guarding, replicas, pollMs, log },
    approvals,
    proposer,
    earlyStore,
  );
  const policies = startPolicyChecker({ fleet, observedPlans, plans, ledger, rules, log });
  const recorder = new AuditRecorder(
    { fleet, remotes, plans, observedPlans, ledger, guarding, notifier, replicas, pollMs, log },
    database,
  );
  const early = new EarlyApprovals({ ...cases, observedPlans, guarding, replicas }, previews, earlyStore);
  const { results } = core.value;
  const changes = new Changes({
    ...cases,
    observedPlans,
    episodes: new EpisodeStore(database),
    results,
    previews,
    early,
  });
  const reporter = new Reporter({ remotes, locks: replicas.locks, url, pollMs, log }, changes);
  const metrics = createMetrics(fleet, events, knownBy(items));
  notifier.measure(metrics);
  measureWork(metrics, { deps: items, database, dataDir, isLeader: () => replicas.isLeader });

  const showChange = (stack: StackRef | null): void => events.stackChanged(stack);
  const stackChanged = (stack: StackRef): void => {
    for (const part of [events, results, reporter, reconciler, automatic, earlyApprover, previewRecorder, recorder])
      part.stackChanged(stack);
  };
  fleet.on("stack", stackChanged);
  fleet.on("neighbours", () => reconciler.sourcesChanged());
  archiver.on("seen", stackChanged);
  const manifestHistories = new ManifestHistories({ fleet, remotes });
  const briefs = new Briefs({ ...cases, observedPlans, manifestHistories, log }, showChange);
  archiver.on("seen", (stack) => briefs.planSeen(stack));
  archiver.on("seen", (stack) => policies.add(stack));
  archiver.on("seen", (stack) => textArchiver.add(stack));
  ledger.on("changed", showChange);
  ledger.on("changed", (stack) => reporter.stackChanged(stack));
  for (const event of ["neighbours", "health"] as const) fleet.on(event, () => reporter.surroundingsChanged());
  previewRecorder.on("changed", (stack) => {
    reporter.stackChanged(stack);
    showChange(stack);
    if (replicas.isLeader) replicas.tell("page", stack);
  });
  replicas.hear("ledger", (stack) => stack ?? events.anythingChanged());
  replicas.hear("page", showChange);
  fleet.on("health", ({ name, state, error }) => {
    const facts = { cluster: name, state, cause: error ?? undefined };
    log[state === "live" ? "info" : "warn"](facts, "cluster state changed");
    events.anythingChanged();
    reconciler.wake();
  });
  const screens = startFleetScreens(
    { access, fleet, plans, observedPlans, episodes, ledger, log },
    { database, stacks, changes, results, archiver, events },
  );
  const troubleshooting = startTroubleshooting({
    ...{ access, fleet, remotes, replicas, log, database, episodes },
    mask: (text) => maskMessage(text, settings.plans),
    config: settings.runnerLogs,
    changed: showChange,
  });

  const retention = retentionJob({ db: database, settings, log, presence: (plan) => archiver.presenceOf(plan) });

  // They stop in the reverse order: those that only watch go last, so that the next leader misses least.
  const jobs = [
    episodes,
    recorder,
    notifier,
    ...troubleshooting.jobs,
    previewRecorder,
    screens.job,
    reporter,
    retention,
    reconciler,
    automatic,
    earlyApprover,
  ];
  const variableChanges = new VariableChanges({ fleet, remotes, ledger, replicas, url, committer, log }, reconciler);
  const isReady = readiness(fleet.clusters, archiver);
  const readsAll = (): boolean => [...fleet.clusters.values()].every((cluster) => cluster.isCurrent);
  await replicas.lead([...jobs, variableChanges], () => (!isReady() ? "starting" : readsAll() ? "whole" : "partial"));
  fleet.start();

  let isLeaving = false;
  return done({
    ...{ url, log, limits, access, events, metrics, stacks, actions, approvals, automatic, recorder },
    plans: shownPlans,
    guard: new GuardViews({ access, fleet, plans, observedPlans, ledger, guarding, unguarded }),
    notice: settings.notice ?? null,
    gate: new Gate(signIn, url, tokenCluster === undefined ? undefined : fleet.clusters.get(tokenCluster), log),
    review: new PlanReview(shownPlans, plans, listings, texts),
    causes: new CauseFinder({ plans: shownPlans, store: plans, listings, remotes, fleet, manifestHistories }),
    code: new CodeChanges(shownPlans, remotes, fleet),
    audit: new AuditTrail(database, access),
    unapproved: new UnapprovedApplies({ access, fleet, ledger }),
    discussion: new Discussion({ access, plans, ledger, replicas }, database, listings),
    doctor: new Checkups(settings, { access, fleet, remotes, observedPlans, ledger, guarding }, { dataDir }),
    fleet: screens,
    changes,
    reporter,
    troubleshooting,
    previews,
    early,
    batches,
    alike: new AlikePlans({ ...items, access }, listings, approvals),
    decisions: new Decisions({ ...cases, observedPlans, guarding, replicas }, reconciler),
    briefs,
    inbox: (user, query) => inboxOf({ ...items, access, rules, briefs }, stacks, actions, user, query),
    pastPlans: (user, stack) => pastPlansOf(ledger, shownPlans, user, stack),
    planStatus: (user, planId) =>
      planStatusOf({ access, fleet, remotes, ledger, guarding, unguarded }, shownPlans, user, planId),
    whyNotReady: () => (isLeaving ? "stopping" : isReady() ? null : "starting"),
    leave: () => void (isLeaving = true),
    stop: async (graceMs) => {
      events.close();
      await guard.value.stop(graceMs);
      if (signIn.kind === "sso") await signIn.stop();
      archiver.stop();
      await policies.stop();
      await briefs.stop();
      void textArchiver.stop();
      await replicas.stop();
      troubleshooting.stop();
      fleet.stop();
      await results.stop();
      await notifier.close();
      await stopMasking();
      await database.destroy();
      // prom-client watches the garbage collector for good, and through the registry would keep every service in memory.
      metrics.clear();
    },
  });
}
