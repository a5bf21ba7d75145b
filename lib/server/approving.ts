import type { Logger } from "pino";
import { Approvals } from "@/lib/approval/approvals";
import { Batches } from "@/lib/approval/batches";
import { Keeper } from "@/lib/approval/keeper";
import { Leftovers } from "@/lib/approval/leftovers";
import { Observer } from "@/lib/approval/observer";
import { Proposer } from "@/lib/approval/proposer";
import { ApprovalReconciler } from "@/lib/approval/reconciler";
import { Releaser } from "@/lib/approval/releaser";
import { Steps } from "@/lib/approval/steps";
import { StrayBranches } from "@/lib/approval/stray-branches";
import { knownBy } from "@/lib/fleet/states";
import { Delivery } from "@/lib/proposal/delivery";
import type { Replicas } from "@/lib/replicas/replicas";
import type { Settings } from "@/lib/settings/settings";
import type { Core } from "./core";

/** The services that give approvals and follow them. Nothing is started. */
export function buildApproving(
  { url, git, approvals: { unguarded, stallSeconds } }: Settings,
  { access, fleet, remotes, plans, observedPlans, ledger, rules, guarding, episodes, notifier }: Core,
  replicas: Replicas,
  log: Logger,
): { reconciler: ApprovalReconciler; proposer: Proposer; approvals: Approvals; batches: Batches } {
  const { committer } = git;
  const [pollMs, stallMs] = [git.pollSeconds * 1000, stallSeconds * 1000];
  // Giving an approval and following it make the same checks.
  const checks = { access, fleet, remotes, plans, observedPlans, ledger, rules, guarding, unguarded };

  const delivery = new Delivery({ fleet, remotes, ledger, replicas, url, pollMs });
  const observer = new Observer({ ...checks, notifier, replicas, url, pollMs });
  const steps = new Steps({ ledger, stallMs, log }, observer, (remote, id) => reconciler.brokeOff(remote, id));
  const leftovers = new Leftovers({ fleet, remotes, ledger, guarding, url, pollMs, stallMs });
  const reconciler: ApprovalReconciler = new ApprovalReconciler(
    { fleet, remotes, plans, ledger, replicas, url, pollMs, log },
    delivery,
    observer,
    steps,
    leftovers,
    new Releaser({ fleet, remotes, ledger, notifier, url, committer }, delivery, observer, leftovers, steps),
    new Keeper(
      { fleet, remotes, plans, observedPlans, ledger, guarding, url, committer, pollMs, log },
      delivery,
      steps,
    ),
    new StrayBranches({ fleet, remotes, ledger, url }),
  );
  const proposer = new Proposer({ fleet, plans, ledger, guarding, notifier, url, committer, log }, reconciler);
  const known = knownBy({ observedPlans, episodes });
  const approvals = new Approvals({ ...checks, known, replicas, pollMs, stallMs }, reconciler, proposer);
  const batches = new Batches({ access, fleet, remotes, plans, replicas }, approvals, proposer);
  return { reconciler, proposer, approvals, batches };
}
