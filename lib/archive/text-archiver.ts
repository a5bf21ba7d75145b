import type { Logger } from "pino";
import type { Cluster } from "@/lib/cluster/cluster";
import type { Fleet } from "@/lib/cluster/fleet";
import { withStoredPlan } from "@/lib/cluster/stored-plan";
import type { Guarding } from "@/lib/guard/guarding";
import { fail, messageOf, type Outcome } from "@/lib/outcome";
import { doubling, type Next, WorkQueue } from "@/lib/queue/work-queue";
import { type StackRef, stackKey } from "@/lib/stack/ref";
import { namesRevision } from "@/lib/stack/revision";
import type { Stack } from "@/lib/stack/stack";
import type { ObservedPlans } from "./observed-plans";
import type { PackText, StoredTexts } from "./text-store";

async function packedText(
  cluster: Cluster,
  stack: Stack,
  pack: (stored: Uint8Array) => ReturnType<PackText>,
): Promise<Outcome<Uint8Array>> {
  if (stack.readablePlan !== "human")
    return fail("not-found", "The controller stores a text only with storeReadablePlan: human in the stack's spec.");
  return withStoredPlan(cluster, stack, (stored) => {
    if (!stored.ok) return stored;
    const { planName, bytes } = stored.value;
    const isOwn = stack.pendingPlan ? planName === stack.pendingPlan : namesRevision(planName, stack.plannedRevision);
    return isOwn ? pack(bytes) : fail("stale", "The stored text has the name of another plan.");
  });
}

interface TextArchiverDeps {
  fleet: Fleet;
  observedPlans: ObservedPlans;
  guarding: Guarding;
  log: Logger;
}

/** Adds the controller's text to a guarded plan, once that is archived. Nothing waits for it. */
export function startTextArchiver(deps: TextArchiverDeps, texts: StoredTexts, pack: PackText): WorkQueue<StackRef> {
  const { fleet, guarding, observedPlans, log } = deps;

  async function attach(ref: StackRef): Promise<Next> {
    const [cluster, stack, observed] = [fleet.clusters.get(ref.cluster), fleet.stack(ref), observedPlans.observed(ref)];
    if (!cluster || !stack || !guarding.guards(stack) || observed.state !== "archived") return;
    const reviewed = await texts.lacking(observed.planId);
    if (!reviewed) return;
    const packed = await packedText(cluster, stack, (stored) => pack({ stored, reviewed }));
    await texts.save(observed.planId, reviewed, packed);
    if (!packed.ok && packed.problem.code === "unavailable") return "retry";
  }

  return new WorkQueue<StackRef>({
    keyOf: stackKey,
    concurrency: 2,
    run: attach,
    onError: (error, ref) =>
      log.warn({ stack: stackKey(ref), cause: messageOf(error) }, "the plan's text was not archived yet"),
    backOff: doubling(1000, 300_000),
  }).start();
}
