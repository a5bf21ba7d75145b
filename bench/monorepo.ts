import { readFileSync } from "node:fs";
import { parseAllDocuments, stringify } from "yaml";
import { addCommits, type Files, git } from "@/demo/git";
import { type StandIn, startStandIn } from "@/demo/start";
import { startCountersign } from "@/e2e/harness/countersign";
import { freePort, makeFolder, removeFolder, until } from "@/e2e/harness/processes";
import type { Report } from "@/lib/doctor/report";
import { type Defer, withCleanUp } from "./fleet/site";
import { type Claim, type Figure, ms } from "./measure";
import { stackThatPlans } from "./plan-server";

const [FILES, FOLDERS, STACKS, APPROVED] = [20_000, 300, 60, 50];
const [STALL_MS, MEMORY_MB] = [100, 400];
const CLUSTER = "clusters/production";
const PLAN = `
OpenTofu will perform the following actions:

  # terraform_data.release will be updated in-place
  ~ resource "terraform_data" "release" {
      ~ input = "v1" -> "v2"
    }

Plan: 0 to add, 1 to change, 0 to destroy.
`;

interface Work {
  cpu: number;
  stall: number;
  peak: number;
}

const DEPLOYMENT = stringify({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "NAME", namespace: "apps", labels: { app: "NAME" } },
  spec: {
    replicas: 2,
    selector: { matchLabels: { app: "NAME" } },
    template: {
      metadata: { labels: { app: "NAME" } },
      spec: {
        containers: [
          {
            ...{ name: "main", image: "registry.example.com/NAME:1.0", ports: [{ containerPort: 8080 }] },
            ...{
              env: [{ name: "LOG_LEVEL", value: "info" }],
              resources: { requests: { cpu: "100m", memory: "128Mi" } },
            },
          },
        ],
      },
    },
  },
});

/** Puts the stacks among many other manifests, in folders that the cluster's one Kustomization lists. */
async function growRepository({ repositories: { manifests } }: StandIn): Promise<Files> {
  const paths = (await git(manifests, "ls-tree", "-r", "--name-only", `main:${CLUSTER}`)).split("\n");
  const folders = Array.from({ length: FOLDERS }, (): Files => ({}));
  const own: string[] = [];
  for (const path of paths.filter((one) => !one.endsWith("kustomization.yaml"))) {
    const folder = folders[Number(/^platform\/stack-(\d+)\.yaml$/.exec(path)?.[1])];
    if (folder) folder["stack.yaml"] = `${await git(manifests, "show", `main:${CLUSTER}/${path}`)}\n`;
    else own.push(path);
  }
  const files: Files = {};
  for (const path of own) files[`${CLUSTER}/${path}`] = `${await git(manifests, "show", `main:${CLUSTER}/${path}`)}\n`;
  for (const [index, folder] of folders.entries()) {
    for (let n = index; n < FILES; n += FOLDERS) folder[`${n}.yaml`] = DEPLOYMENT.replaceAll("NAME", `service-${n}`);
    for (const [name, text] of Object.entries(folder)) files[`apps/${index}/${name}`] = text;
    files[`apps/${index}/kustomization.yaml`] = stringify({ resources: Object.keys(folder) });
  }
  const resources = [...own, ...folders.map((_, index) => `../../apps/${index}`)];
  files[`${CLUSTER}/kustomization.yaml`] = stringify({ resources });
  const author = { name: "Maintainer", email: "maintainer@example.com" };
  await addCommits(manifests, [
    { branch: "main", message: "Add the applications", author, date: new Date(), replaces: "clusters", files },
  ]);
  return files;
}

function parseOnce(files: Files): Figure {
  const start = process.cpuUsage();
  for (const text of Object.values(files)) for (const document of parseAllDocuments(text)) document.toJS();
  const { user, system } = process.cpuUsage(start);
  return ms("CPU of the yaml library's parse of those files", (user + system) / 1000);
}

async function measure(defer: Defer): Promise<Claim[]> {
  const dir = await makeFolder("monorepo");
  defer(() => removeFolder(dir));
  const stacks = Array.from({ length: STACKS }, (_, index) => stackThatPlans(`stack-${index}`, PLAN));
  const standIn = await startStandIn({ dir, stacks, port: await freePort(), manual: true });
  defer(standIn.stop);
  const parse = parseOnce(await growRepository(standIn));
  await standIn.clusters[0]?.controllers.settle();

  const server = await startCountersign({
    port: standIn.port,
    config: { ...(JSON.parse(readFileSync(standIn.config, "utf8")) as object), approvals: { unguarded: "allow" } },
    env: { NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ""} --import ${new URL("work-probe.mjs", import.meta.url)}` },
  });
  defer(server.stop);
  async function call<T>(path: string, body?: object): Promise<T> {
    const headers = { authorization: `Bearer ${standIn.tokens.approver}`, "content-type": "application/json" };
    const request = { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) };
    const answer = await fetch(`${server.url}/api/v1${path}`, request);
    if (!answer.ok) throw new Error(`${path} answered ${answer.status}: ${await answer.text()}`);
    return (await answer.json()) as T;
  }
  const printed = (word: string): string[] => server.log().match(new RegExp(`(?<=^${word} ).*(?=\n)`, "gm")) ?? [];
  async function probe(): Promise<Work> {
    const before = printed("work").length;
    process.kill(Number(printed("probe")[0]), "SIGUSR2");
    return JSON.parse(await until("the server's figures", async () => printed("work")[before])) as Work;
  }

  const ids = await until("every plan", async () => {
    const { items } = await call<{ items: { pendingPlan: { id: string | null } | null }[] }>(`/stacks?limit=${STACKS}`);
    const found = items.flatMap(({ pendingPlan }) => pendingPlan?.id ?? []);
    return found.length === STACKS ? found : null;
  });
  const works: Record<string, () => Promise<unknown>> = {
    "the first preview": () => call(`/plans/${ids[0]}/approval/preview`),
    [`approving ${APPROVED}`]: async () => {
      const asked = { plans: ids.slice(0, APPROVED).map((id) => ({ id })) };
      const { plans } = await call<{ plans: { result: string }[] }>("/approvals", asked);
      const approved = plans.filter(({ result }) => result === "approved").length;
      if (approved !== APPROVED) throw new Error(`${approved} of ${APPROVED} plans were approved.`);
    },
    doctor: async () => {
      const { sections } = await call<Report>("/doctor");
      const proved = sections.at(-1)?.findings.find(({ check }) => check === "stack.edit")?.stacks?.count ?? 0;
      if (proved !== STACKS) throw new Error(`Doctor proved the edits of ${proved} of ${STACKS} stacks.`);
    },
  };

  const claims: Claim[] = [];
  const bound = { atMost: 1 };
  let [last, stall] = [await probe(), 0];
  for (const [what, work] of Object.entries(works)) {
    await work();
    const now = await probe();
    const over = ms(`CPU of ${what}`, now.cpu - last.cpu);
    claims.push({
      claim: `Among ${FILES.toLocaleString("en")} manifests, ${what} is quick`,
      over,
      under: parse,
      bound,
    });
    [last, stall] = [now, Math.max(stall, now.stall)];
  }
  return [
    ...claims,
    {
      claim: "The server answers meanwhile",
      over: ms("its longest stall", stall),
      under: ms("the limit", STALL_MS),
      bound,
    },
    {
      claim: "And it stays small",
      over: { what: "peak resident memory", value: last.peak, unit: "MB" },
      under: { what: "the limit", value: MEMORY_MB, unit: "MB" },
      bound,
    },
  ];
}

/** It reads a thread's CPU time from /proc, so it needs Linux. */
export function monorepoIsQuick(): Promise<Claim[]> {
  return withCleanUp(measure);
}
