import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeFolder, removeFolder } from "@/e2e/harness/processes";
import { PROJECT_ROOT, requireProgram } from "@/e2e/harness/programs";
import { readPlan } from "@/lib/plan/read";
import { type Claim, type Figure, medians, ms, timed } from "./measure";
import { recordedPlan } from "./plan-server";

function parse(bytes: Uint8Array): Promise<number> {
  return timed(() => {
    const read = readPlan(bytes);
    if (!read.ok || !read.value.plan.complete) throw new Error("The plan was not read whole.");
  });
}

function megabytes(bytes: Uint8Array): string {
  return `${(bytes.length / 1e6).toFixed(1)} MB`;
}

export async function parsingScales(): Promise<Claim[]> {
  const [large, small] = [
    Buffer.from(recordedPlan("size-10mb/tofu.txt.gz")),
    Buffer.from(recordedPlan("size-1mb/tofu.txt.gz")),
  ];
  const time = await medians(9, { large: () => parse(large), small: () => parse(small) });
  return [
    {
      claim: "Parsing grows with the size",
      over: ms(`parse ${megabytes(large)}`, time.large),
      under: ms(`parse ${megabytes(small)}`, time.small),
      bound: { atMost: 15 },
    },
  ];
}

/** The built-in `terraform_data` holds the dashboards, so that no provider has to be downloaded. */
const CONFIGURATION = `
resource "terraform_data" "tenant" {
  count = length(fileset(".", "*.json"))
  input = file("\${count.index}.json")
}
`;

interface Race {
  show: Figure;
  /** A new process's first parse, and one of a process that has parsed before. */
  first: number;
  later: number;
}

/** Has OpenTofu plan these dashboards, and parses the text that it prints. */
async function race(dashboards: string[]): Promise<Race> {
  const program = requireProgram("tofu");
  const cwd = await makeFolder("tofu");
  const tofu = (...args: string[]): Buffer => execFileSync(program, args, { cwd, stdio: "pipe", maxBuffer: 1 << 27 });
  try {
    dashboards.forEach((dashboard, index) => writeFileSync(join(cwd, `${index}.json`), dashboard));
    writeFileSync(join(cwd, "main.tf"), CONFIGURATION);
    tofu("init", "-no-color");
    tofu("plan", "-no-color", "-out=saved");

    const show = (): Buffer => tofu("show", "-no-color", "saved");
    const text = show();
    const file = join(cwd, "plan.txt");
    writeFileSync(file, text);
    const args = ["--import", "tsx", join(PROJECT_ROOT, "bench", "parse-once.ts"), file];
    const first = async (): Promise<number> => Number(execFileSync(process.execPath, args, { cwd: PROJECT_ROOT }));
    await parse(text);
    const time = await medians(7, { show: () => timed(show), first, parse: () => parse(text) });
    return { show: ms(`tofu show prints ${megabytes(text)}`, time.show), first: time.first, later: time.parse };
  } finally {
    await removeFolder(cwd);
  }
}

/** The dashboards with a number of its own in each value, so that little but brackets is repeated. */
function withUniqueValues(dashboards: string[]): string[] {
  let next = 0;
  const unique = (_key: string, value: unknown): unknown =>
    typeof value === "object" && value !== null ? value : typeof value === "string" ? `${value}${next++}` : next++;
  return dashboards.map((dashboard) => JSON.stringify(JSON.parse(dashboard), unique));
}

export async function parsingBeatsPrinting(): Promise<Claim[]> {
  const recorded = JSON.parse(recordedPlan("size-10mb/tofu.json.gz")) as {
    resource_changes: { change: { after: { config_json: string } } }[];
  };
  const dashboards = recorded.resource_changes.map(({ change }) => change.after.config_json);
  const usual = await race(dashboards);
  const unique = await race(withUniqueValues(dashboards));
  return [
    {
      claim: "Parsing is faster than printing",
      over: usual.show,
      under: ms("parse that text", usual.later),
      bound: { atLeast: 5 },
    },
    { claim: "The same, in a new process", over: usual.show, under: ms("its first parse", usual.first) },
    { claim: "The same, if all values differ", over: unique.show, under: ms("parse that text", unique.later) },
    {
      claim: "The same, if all values differ, in a new process",
      over: unique.show,
      under: ms("its first parse", unique.first),
      bound: { atLeast: 6 },
    },
  ];
}
