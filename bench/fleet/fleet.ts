import { EVERYWHERE } from "@/e2e/harness/fleet/cluster";
import { type Claim, medians, ms, timed } from "../measure";
import { changeClaim } from "./changes";
import { kubectlFor } from "./kubectl";
import { listClaims } from "./lists";
import { openPagesClaim } from "./pages";
import { FLEET_SIZE, memoryClaim, type Site, startSite, withCleanUp } from "./site";
import { noTraffic, read, Tab } from "./tab";
import { tourFor } from "./tour";

const SCREEN_ROUNDS = 5;

/** Every other screen, against the list. These have no target: they show where the time goes. */
export async function screenClaims({ server }: Site): Promise<Claim[]> {
  const session = await server.signIn(EVERYWHERE);
  const tour = await tourFor(new Tab(server.url, session, noTraffic()), 0);
  const paths = tour.flatMap(({ page, calls = [] }) => [page, ...calls]);
  const reads = paths.map((path) => [path, () => timed(() => read(server.url + path, session.headers))] as const);
  const times = await medians(SCREEN_ROUNDS, Object.fromEntries(reads));
  return paths
    .filter((path) => path !== "/stacks")
    .map((path) => ({
      claim: "Another screen",
      over: ms(path.replace(/[0-9a-f]{32}/, "{id}"), times[path] ?? NaN),
      under: ms("/stacks", times["/stacks"] ?? NaN),
    }));
}

export function fleetIsQuick(): Promise<Claim[]> {
  return withCleanUp(async (defer) => {
    const site = await startSite(FLEET_SIZE, defer);
    const kubectl = await kubectlFor(site.cluster);
    const claims = await withCleanUp(async (deferSmall) =>
      listClaims(site, await startSite(FLEET_SIZE / 10, deferSmall), kubectl),
    );
    claims.push(await changeClaim(site, kubectl));
    const screens = await screenClaims(site);
    claims.push(await openPagesClaim(site));
    if (site.notified() === 0) throw new Error("No notification was sent.");
    return [...claims, await memoryClaim(site), ...screens];
  });
}
