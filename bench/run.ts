// `npm run bench [-- PART...]` prints a Markdown table. It fails if a ratio misses its target or can't be measured.
import { availableParallelism, cpus, totalmem } from "node:os";
import { parseArgs } from "node:util";
import { messageOf } from "@/lib/outcome";
import { MAX_LIMIT } from "@/lib/stack/filter";
import { doctorScales } from "./fleet/doctor";
import { fleetIsQuick } from "./fleet/fleet";
import { FLEET_SIZE } from "./fleet/site";
import { soak } from "./fleet/soak";
import { manyTabsAreCheap } from "./fleet/tabs";
import { workGrowsWithInput } from "./growth";
import { largeJsonFits } from "./large-json";
import { largePlansAreCheap } from "./large-plans";
import { historyScales } from "./history";
import { limitHolds } from "./limit";
import { type Claim, holds, tableRow } from "./measure";
import { monorepoIsQuick } from "./monorepo";
import { pageIsQuick } from "./page";
import { replicasSurviveKills } from "./replicas";
import { parsingBeatsPrinting, parsingScales } from "./parsing";

const SOAK_MINUTES = 10;
const TABS_STACKS = 1000;
const APPROVALS = 200;
/** They take long, so they run only when named. */
const LONG = ["doctor", "soak", "kills"];

const { values, positionals: asked } = parseArgs({
  allowPositionals: true,
  options: {
    minutes: { type: "string", default: String(SOAK_MINUTES) },
    stacks: { type: "string" },
    approvals: { type: "string", default: String(APPROVALS) },
  },
});

const PARTS = new Map<string, () => Promise<Claim[]>>([
  ["tofu", parsingBeatsPrinting],
  ["scaling", parsingScales],
  ["growth", workGrowsWithInput],
  ["page", pageIsQuick],
  ["large-plans", largePlansAreCheap],
  ["limit", limitHolds],
  ["history", historyScales],
  ["json", largeJsonFits],
  ["monorepo", monorepoIsQuick],
  ["fleet", fleetIsQuick],
  ["tabs", () => manyTabsAreCheap(Number(values.stacks ?? TABS_STACKS))],
  ["doctor", doctorScales],
  ["soak", () => soak(Number(values.minutes), Number(values.stacks ?? FLEET_SIZE))],
  ["kills", () => replicasSurviveKills(Number(values.approvals))],
]);

if (!(Number(values.minutes) > 0)) {
  console.error(`--minutes takes the soak's length, such as ${SOAK_MINUTES}.`);
  process.exit(2);
}
if (!/^[1-9]\d*$/.test(values.approvals) || Number(values.approvals) > MAX_LIMIT) {
  console.error(`--approvals takes a number up to ${MAX_LIMIT}, such as ${APPROVALS}.`);
  process.exit(2);
}
if (values.stacks !== undefined && !/^[1-9]\d{2,}$/.test(values.stacks)) {
  console.error(`--stacks takes the fleet's size for tabs and soak, from 100 on, such as ${TABS_STACKS}.`);
  process.exit(2);
}
const unknown = asked.find((name) => !PARTS.has(name));
if (unknown !== undefined) {
  console.error(`There is no part "${unknown}". The parts are ${[...PARTS.keys()].join(", ")}.`);
  process.exit(2);
}

const memory = Math.round(totalmem() / 2 ** 30);
console.log(`${cpus()[0]?.model}, ${availableParallelism()} cores, ${memory} GiB, Node ${process.versions.node}\n`);
console.log("| claim | this | divided by | ratio | target | met |\n| --- | --- | --- | --- | --- | --- |");
for (const [name, measure] of PARTS) {
  if (asked.length > 0 ? !asked.includes(name) : LONG.includes(name)) continue;
  try {
    const claims = await measure();
    for (const claim of claims) console.log(tableRow(claim));
    if (!claims.every(holds)) process.exitCode = 1;
  } catch (error) {
    console.error(`Not measured: ${name}. ${messageOf(error)}`);
    process.exitCode = 1;
  }
}
// A part that failed may have left work running.
process.exit();
