import { EVERYWHERE } from "@/e2e/harness/fleet/cluster";
import type { Report } from "@/lib/doctor/report";
import { type Claim, ms, timed } from "../measure";
import { kubectlFor } from "./kubectl";
import { FLEET_SIZE, memoryClaim, startSite, withCleanUp } from "./site";

/** Doctor's first run over a whole fleet, and what a later reader pays. */
export function doctorScales(): Promise<Claim[]> {
  return withCleanUp(async (defer) => {
    const site = await startSite(FLEET_SIZE, defer);
    const kubectl = await kubectlFor(site.cluster);
    const { headers } = await site.server.signIn(EVERYWHERE);
    async function check(): Promise<void> {
      const { sections } = (await (await fetch(`${site.server.url}/api/v1/doctor`, { headers })).json()) as Report;
      const proved = sections.at(-1)?.findings.find(({ check }) => check === "stack.edit")?.stacks?.count ?? 0;
      if (proved !== FLEET_SIZE) throw new Error(`Doctor proved the edits of ${proved} of ${FLEET_SIZE} stacks.`);
    }
    const list = ms("kubectl get terraforms -A", await timed(kubectl.list));
    const first = ms("the first reader", await timed(check));
    const later = ms("a later reader", await timed(check));
    return [
      { claim: "Doctor proves an edit for every stack", over: first, under: list, bound: { atMost: 1 } },
      { claim: "Readers share its run", over: later, under: first, bound: { atMost: 0.05 } },
      await memoryClaim(site),
    ];
  });
}
