import { EVERYWHERE } from "@/e2e/harness/fleet/cluster";
import { teamName } from "@/e2e/harness/fleet/stacks";
import type { Defer, Site } from "./site";
import { Tab, type Traffic } from "./tab";
import { tourFor } from "./tour";

export interface Crowd {
  count: number;
  /** So many have rights in one namespace, each in another. The rest have them everywhere. */
  inTeams: number;
}

/** Each has a session of their own, and they are spread over all screens. */
export async function openTabs(site: Site, { count, inTeams }: Crowd, traffic: Traffic, defer: Defer): Promise<Tab[]> {
  const tabs: Tab[] = [];
  let pages: string[] = [];
  for (let reader = 0; reader < count; reader++) {
    const session = await site.server.signIn(reader < inTeams ? teamName(reader) : EVERYWHERE);
    const tab = new Tab(site.server.url, session, traffic);
    defer(() => tab.close());
    // The first with rights everywhere finds the pages for all who follow.
    if (reader <= inTeams) pages = (await tourFor(tab, reader)).map(({ page }) => page);
    await tab.open(pages[reader % pages.length] ?? "/");
    tabs.push(tab);
  }
  return tabs;
}
