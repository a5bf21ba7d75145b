import { EVERYWHERE } from "@/e2e/harness/fleet/cluster";
import type { Session } from "@/e2e/harness/fleet/server";
import { STACKS_PER_TEAM, teamName } from "@/e2e/harness/fleet/stacks";
import { DEFAULT_LIMIT } from "@/lib/stack/filter";
import { type Claim, medians, ms, timed } from "../measure";
import type { Kubectl } from "./kubectl";
import type { Site } from "./site";
import { read } from "./tab";

const WARM_UPS = 10;
const ROUNDS = 21;
const KUBECTL_ROUNDS = 3;

const FORMS = [
  {
    form: "the API",
    path: "/api/v1/stacks",
    rowsIn: (text: string) => (JSON.parse(text) as { items: [] }).items.length,
  },
  { form: "the page", path: "/stacks", rowsIn: (text: string) => text.split("<a data-row").length - 1 },
];
const READERS = [
  { reader: "cluster-wide", group: EVERYWHERE, rows: DEFAULT_LIMIT },
  { reader: "one namespace", group: teamName(3), rows: STACKS_PER_TEAM },
];

/** The list's first page, against kubectl's list and against itself in a fleet of a tenth of the size. */
export async function listClaims(large: Site, small: Site, kubectl: Kubectl): Promise<Claim[]> {
  const [many, few] = [large, small].map(({ cluster }) => `${cluster.stacks.length.toLocaleString("en")} stacks`);
  await kubectl.list();
  const { whole } = await medians(KUBECTL_ROUNDS, { whole: () => timed(kubectl.list) });
  const baseline = ms("kubectl get terraforms -A", whole);

  const claims: Claim[] = [];
  for (const { reader, group, rows } of READERS) {
    const sessions = { large: await large.server.signIn(group), small: await small.server.signIn(group) };
    for (const { form, path, rowsIn } of FORMS) {
      const list = async ({ server }: Site, { headers }: Session): Promise<number> => {
        let text = "";
        const time = await timed(async () => (text = await read(server.url + path, headers)));
        if (rowsIn(text) !== rows) throw new Error(`${path} has ${rowsIn(text)} rows, and should have ${rows}.`);
        return time;
      };
      const both = { atLarge: () => list(large, sessions.large), atSmall: () => list(small, sessions.small) };
      const first = await both.atLarge();
      await medians(WARM_UPS, both);
      const { atLarge, atSmall } = await medians(ROUNDS, both);
      const what = `${form}, ${reader}`;
      claims.push(
        { claim: "The list beats kubectl", over: baseline, under: ms(what, atLarge), bound: { atLeast: 20 } },
        {
          claim: "The list hardly slows with size",
          over: ms(`${what}, ${many}`, atLarge),
          under: ms(`${few}`, atSmall),
          bound: { atMost: 2 },
        },
      );
      if (form === "the API") {
        claims.push({ claim: "A first list, with RBAC to ask", over: baseline, under: ms(what, first) });
      }
    }
  }
  return claims;
}
