import type { Archiver } from "@/lib/archive/archiver";
import { done, type Outcome } from "@/lib/outcome";
import type { Caller, Needs, ReadCall } from "@/lib/guard/call";
import { previewedName } from "@/lib/stack/ref";
import { Judge, type JudgeDeps } from "./judge";
import { listen, type Listener } from "./listener";

/** The controller sets no time limit on a call, but a cluster that never answers must not hold one for good. */
const WATCH_WAIT_MS = 30_000;

/** Starts the guard's listener, if the configuration has a guard. */
export async function startGuard(deps: JudgeDeps, { writer }: Archiver, read: ReadCall): Promise<Outcome<Listener>> {
  const { guarding, fleet, rules, log } = deps;
  const { config } = guarding;
  if (!config) return done({ stop: () => Promise.resolve() });

  function needsOf({ stack, planOnly }: Caller): Needs {
    const primary = planOnly ? fleet.stack({ ...stack, name: previewedName(stack.name) ?? "" }) : undefined;
    return { primaryUid: primary?.uid, forPolicy: rules.wholePlans.wants(stack) };
  }

  const judge = new Judge(deps, writer, config.unsealed);
  return listen({
    ...{ ...config, clusters: [...fleet.clusters.keys()], log },
    async answer({ cluster, certificateExpiresAt }, body) {
      // The listener is up before the watches are, and a call that is turned away counts against the stack's retries.
      await fleet.clusters.get(cluster)?.untilTried(WATCH_WAIT_MS);
      const received = await read({ body, cluster, sealKey: config.sealKey }, needsOf);
      if (!received.ok) return received;
      const { whole, ...call } = received.value;
      await guarding.noteCaller(cluster, certificateExpiresAt);
      rules.wholePlans.hold(call.stack, call.plan.facts, whole);
      return judge.answer(call);
    },
  });
}
