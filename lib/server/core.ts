import { join } from "node:path";
import type { Logger } from "pino";
import { Ledger } from "@/lib/approval/ledger";
import { keepsItsCode } from "@/lib/approval/outdated";
import type { ObservedPlans } from "@/lib/archive/observed-plans";
import { Remotes } from "@/lib/proposal/remotes";
import { Rulebook } from "@/lib/approval/rulebook";
import { Access } from "@/lib/auth/access";
import { Fleet } from "@/lib/cluster/fleet";
import type { ReadCall } from "@/lib/guard/call";
import { Guarding } from "@/lib/guard/guarding";
import { done, fail, messageOf, type Outcome } from "@/lib/outcome";
import { maskMessage } from "@/lib/mask/message";
import { refOf } from "@/lib/stack/ref";
import { ApprovalStore } from "@/lib/approval/store";
import { EpisodeStore } from "@/lib/troubleshooting/episode-store";
import type { PackPlan } from "@/lib/plan/packed";
import { PlanStore } from "@/lib/archive/store";
import type { PackText } from "@/lib/archive/text-store";
import { Archiver } from "@/lib/archive/archiver";
import { KeptPlans } from "@/lib/archive/kept-plans";
import { Notifications } from "@/lib/notify/notifications";
import { EarlyStore } from "@/lib/preview/early-store";
import { PlanWriter } from "@/lib/archive/plan-writer";
import type { Settings } from "@/lib/settings/settings";
import type { Storage } from "@/lib/storage/open";
import { Results } from "@/lib/change/results";
import { Episodes } from "@/lib/troubleshooting/episodes";

export interface Surroundings {
  dataDir: string;
  log: Logger;
  pack: PackPlan;
  packText: PackText;
  readCall: ReadCall;
}

export interface Core {
  fleet: Fleet;
  access: Access;
  remotes: Remotes;
  plans: PlanStore;
  observedPlans: ObservedPlans;
  guarding: Guarding;
  ledger: Ledger;
  rules: Rulebook;
  archiver: Archiver;
  episodes: Episodes;
  results: Results;
  notifier: Notifications;
}

/** What all the services build on: the clusters, the archive, the repositories and the ledger. Nothing is started. */
export async function buildCore(
  settings: Settings,
  { database, replicas }: Storage,
  { dataDir, log, pack }: Surroundings,
): Promise<Outcome<Core>> {
  const { url, git } = settings;
  let remotes: Remotes;
  try {
    remotes = new Remotes({
      allowed: settings.repositories,
      own: settings.ownRepository,
      directory: join(dataDir, "mirrors"),
      committer: git.committer,
      locks: replicas.fencedLocks,
    });
  } catch (error) {
    return fail("invalid", `Can't start: ${messageOf(error)}`);
  }

  const stores = { plans: new PlanStore(database), approvals: new ApprovalStore(database) };
  const fleet = new Fleet(settings.clusters, (message) => maskMessage(message, settings.plans));
  const access = new Access(fleet, log);
  const guarding = await Guarding.open(settings.guard, database, replicas, log);
  const rules = new Rulebook(settings, database);
  const archiver = new Archiver(
    fleet,
    new PlanWriter(fleet, stores, replicas.locks),
    pack,
    log,
    guarding,
    rules.wholePlans,
  );
  const episodes = new Episodes(fleet, new EpisodeStore(database), log);
  await episodes.reload(null);
  const results = new Results(fleet, database, log);
  const notifier = new Notifications(settings.notifications, {
    ...{ url, database, fleet, archiver, episodes, results, stores, log },
    awaitsEarlyApproval: async (stack) =>
      (await new EarlyStore(database).open(stack)).some(({ terms }) => terms.mergeCommit !== null),
  });
  const ledger = new Ledger(stores.approvals, replicas);
  const observedPlans = new KeptPlans(
    fleet,
    archiver,
    (stack) => keepsItsCode({ fleet, remotes, ledger }, stack),
    (stack) => archiver.emit("seen", refOf(stack)),
  );
  const { plans } = stores;
  return done({
    fleet,
    access,
    remotes,
    plans,
    observedPlans,
    guarding,
    ledger,
    rules,
    archiver,
    episodes,
    results,
    notifier,
  });
}
