import type { AuditEvent } from "@/e2e/harness/kube";
import { until } from "@/e2e/harness/processes";
import type { Claim } from "../measure";
import { openTabs } from "./readers";
import { type Site, withCleanUp } from "./site";
import { noTraffic } from "./tab";

const PAGES = 100;
const IN_TEAMS = 20;
/** A stack of the first team that has nothing to do. */
const CHANGED = 26;

/** With its selectors: events are watched twice, for stacks and for their runners. */
function collectionOf({ requestURI }: AuditEvent): string {
  const [path, query] = requestURI.split("?");
  const params = new URLSearchParams(query);
  return [path, params.get("fieldSelector"), params.get("labelSelector")].join(" ");
}

const isWatchStart = (event: AuditEvent): boolean =>
  event.verb === "watch" && "stage" in event && event.stage === "ResponseStarted";

/** The watches that are open after these events: each has a line when it starts, and one when it ends. */
function openWatches(events: AuditEvent[]): Map<string, number> {
  const open = new Map<string, number>();
  for (const event of events.filter(({ verb }) => verb === "watch")) {
    open.set(collectionOf(event), (open.get(collectionOf(event)) ?? 0) + (isWatchStart(event) ? 1 : -1));
  }
  return open;
}

/** Every list, and every watch that is not the renewal of one that was open before and has just ended. */
function addedCalls(before: AuditEvent[], during: AuditEvent[]): AuditEvent[] {
  const usual = openWatches(before);
  const open = new Map(usual);
  return during.filter((event) => {
    if (event.verb !== "watch") return event.verb === "list";
    const collection = collectionOf(event);
    open.set(collection, (open.get(collection) ?? 0) + (isWatchStart(event) ? 1 : -1));
    return isWatchStart(event) && (open.get(collection) ?? 0) > (usual.has(collection) ? 1 : 0);
  });
}

/** What the API server's audit log gains while 100 pages are opened, spread over all screens, and follow a change. */
export function openPagesClaim(site: Site): Promise<Claim> {
  return withCleanUp(async (defer) => {
    const { cluster } = site;
    const before = await cluster.kube.audit();
    const traffic = noTraffic();
    await openTabs(site, { count: PAGES, inTeams: IN_TEAMS }, traffic, defer);
    const streams = await site.metric("countersign_event_streams");
    if (streams !== PAGES) throw new Error(`The server counts ${streams} event streams, not ${PAGES}.`);

    const answers = traffic.times.length;
    await cluster.pass(CHANGED, "failed");
    // Other teams' pages, and those that show nothing of this stack, have no cause to.
    await until("a fifth of the pages to refresh", async () => traffic.times.length >= answers + PAGES / 5);
    if (traffic.errors.length > 0) throw new Error(traffic.errors.slice(0, 5).join("\n"));

    const added = addedCalls(before, (await cluster.kube.audit()).slice(before.length));
    for (const { requestURI } of added.slice(0, 5)) console.error(`Called while the pages were open: ${requestURI}`);
    return {
      claim: "Open pages cost the cluster nothing",
      over: { what: "lists and watches added", value: added.length, unit: "calls" },
      under: { what: "open", value: PAGES, unit: "pages" },
      bound: { atMost: 0 },
    };
  });
}
