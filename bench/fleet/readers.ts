import { EVERYWHERE } from "@/e2e/harness/fleet/cluster";
import { teamName } from "@/e2e/harness/fleet/stacks";
import type { Defer, Site } from "./site";
import { Tab, type Traffic } from "./tab";

/** Each has a session of their own. The first `inTeams` have rights in one namespace, and the others everywhere. */
export async function openTabs(
  site: Site,
  count: number,
  inTeams: number,
  traffic: Traffic,
  defer: Defer,
): Promise<Tab[]> {
  const tabs: Tab[] = [];
  for (let reader = 0; reader < count; reader++) {
    const session = await site.server.signIn(reader < inTeams ? teamName(reader) : EVERYWHERE);
    const tab = new Tab(site.server.url, session, traffic);
    defer(() => tab.close());
    await tab.open("/stacks");
    tabs.push(tab);
  }
  return tabs;
}
