import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeFolder, removeFolder } from "@/e2e/harness/processes";
import { requireProgram } from "@/e2e/harness/programs";
import { readPlan } from "@/lib/plan/read";
import { type Claim, medians, ms, timed } from "./measure";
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

/** The recorded plan's dashboards, in the built-in `terraform_data`, so that no provider has to be downloaded. */
const CONFIGURATION = `
resource "terraform_data" "tenant" {
  count = 240
  input = replace(file("tenant.json"), "TENANT", "größe-東京-\${count.index}")
}
`;

export async function parsingBeatsPrinting(): Promise<Claim[]> {
  const program = requireProgram("tofu");
  const cwd = await makeFolder("tofu");
  const tofu = (...args: string[]): Buffer => execFileSync(program, args, { cwd, stdio: "pipe", maxBuffer: 1 << 27 });
  try {
    const recorded = JSON.parse(recordedPlan("size-1mb/tofu.json.gz")) as {
      resource_changes: { change: { after: { config_json: string } } }[];
    };
    const dashboard = recorded.resource_changes[0]?.change.after.config_json ?? "";
    writeFileSync(join(cwd, "tenant.json"), dashboard.replaceAll("größe-東京-0", "TENANT"));
    writeFileSync(join(cwd, "main.tf"), CONFIGURATION);
    tofu("init", "-no-color");
    tofu("plan", "-no-color", "-out=saved");

    const show = (): Buffer => tofu("show", "-no-color", "saved");
    const text = show();
    const time = await medians(5, { show: () => timed(show), parse: () => parse(text) });
    return [
      {
        claim: "Parsing is faster than printing",
        over: ms(`tofu show prints ${megabytes(text)}`, time.show),
        under: ms("parse that text", time.parse),
        bound: { atLeast: 5 },
      },
    ];
  } finally {
    await removeFolder(cwd);
  }
}
