import type { Context } from "@/lib/approval/context";
import { done, type Outcome } from "@/lib/outcome";
import type { ReadCall } from "./call";
import { type ArchiveCall, Judge } from "./judge";
import { listen, type Listener } from "./listener";

/** Starts the guard's listener, if the configuration has a guard. */
export async function startGuard(
  context: Context,
  archiver: { archiveCall: ArchiveCall },
  readCall: ReadCall,
): Promise<Outcome<Listener>> {
  const { guarding, fleet, log } = context;
  const { config } = guarding;
  if (!config) return done({ stop: () => Promise.resolve() });
  const clusters = [...fleet.clusters.keys()];

  const judge = new Judge(context, (...call) => archiver.archiveCall(...call), config.unsealed);
  return listen({
    ...{ listen: config.listen, tls: config.tls, maxBodyMiB: config.maxBodyMiB, clusters, log },
    async answer({ cluster, certificateExpiresAt }, body) {
      const call = await readCall({ body, cluster, sealKey: config.sealKey });
      if (!call.ok) return call;
      await guarding.noteCaller(cluster, certificateExpiresAt);
      return judge.answer(call.value);
    },
  });
}
