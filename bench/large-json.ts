import { guardWebhook } from "@/demo/guard/set-up";
import type { StackDefinition } from "@/demo/platform/definition";
import { sha256 } from "@/lib/sha256";
import { type Claim, type Figure, ms, quantile } from "./measure";
import { type PlanServer, servePlans, stackThatPlans } from "./plan-server";
import { type Probe, probeEnv, probeOf } from "./probe";

const CHART_LIMIT_MB = 2 ** 30 / 1e6;
/** What Node takes for its heap in a container of the chart's size. */
const CHART_HEAP = "--max-old-space-size=512";

const hex = (seed: string, length: number): string => sha256(seed).slice(0, length);
const megabytes = (what: string, value: number): Figure => ({ what, value, unit: "MB" });

function instance(n: number): object {
  const [id, tags] = [`i-${hex(`id ${n}`, 17)}`, { Name: `worker-${n}`, Team: "compute", Stage: "live" }];
  const disk = { encrypted: true, iops: 3000, volume_id: `vol-${hex(`disk ${n}`, 17)}`, volume_size: 50, tags: {} };
  return {
    ...{ id, arn: `arn:aws:ec2:eu-west-1:123456789012:instance/${id}`, ami: `ami-${hex(`image ${n}`, 17)}` },
    ...{ instance_type: "c6i.large", monitoring: true, private_ip: `10.0.${n >> 8}.${n % 256}`, cpu_core_count: 2 },
    ...{ key_name: null, security_groups: [`sg-${hex(`group ${n}`, 8)}`], root_block_device: [disk] },
    ...{ tags, tags_all: tags },
  };
}

/** As `show -json` prints it: the first `changed` instances get a new image, and `inState` are in both states. */
function instancesPlan(count: number, changed: number, inState: number): string {
  const provider_name = "registry.opentofu.org/hashicorp/aws";
  const named = (n: number): object => {
    return { address: `aws_instance.w${n}`, mode: "managed", type: "aws_instance", name: `w${n}`, provider_name };
  };
  const resource_changes = Array.from({ length: count }, (_, n) => {
    const before = instance(n);
    const after = n < changed ? { ...before, ami: `ami-${hex(`new image ${n}`, 40)}` } : before;
    const marks = { after_unknown: {}, before_sensitive: {}, after_sensitive: {} };
    return { ...named(n), change: { actions: [n < changed ? "update" : "no-op"], before, after, ...marks } };
  });
  const sensitive_values = { root_block_device: [{ tags: {} }], security_groups: [false], tags: {}, tags_all: {} };
  const resources = Array.from({ length: inState }, (_, n) => {
    return { ...named(n), schema_version: 1, values: instance(n), sensitive_values };
  });
  const values = { root_module: { resources } };
  return JSON.stringify({ format_version: "1.2", planned_values: values, resource_changes, prior_state: { values } });
}

/** Each stack's second plan is `plan`. `measure` is called before that is made, on a server of its own. */
async function withServer<T>(
  stacks: StackDefinition[],
  flags: string,
  measure: (server: PlanServer, probe: Probe, planAgain: () => Promise<string[]>) => Promise<T>,
): Promise<T> {
  const server = await servePlans(stacks, probeEnv(flags));
  try {
    const first = await Promise.all(stacks.map(({ name }) => server.planId(name)));
    return await measure(server, probeOf(server.log), async () => {
      await server.pushLateChanges();
      return Promise.all(stacks.map(({ name }, at) => server.planId(name, first[at])));
    });
  } finally {
    await server.stop();
  }
}

const SMALL = instancesPlan(1, 1, 0).replace("c6i.large", "c5.large");

function guarded(name: string, plan: string): StackDefinition {
  return { ...stackThatPlans(name, SMALL, plan), spec: { storeReadablePlan: "none", webhooks: [guardWebhook] } };
}

function cpuOfParsing(text: string): number {
  const times = Array.from({ length: 3 }, () => {
    const start = process.cpuUsage();
    JSON.parse(text);
    const { user, system } = process.cpuUsage(start);
    return (user + system) / 1000;
  });
  return quantile(times, 0.5);
}

async function archivedAndFetched(): Promise<Claim> {
  const count = 20_000;
  const plan = instancesPlan(count, count, 0);
  const { peak } = await withServer([stackThatPlans("many", SMALL, plan)], "", async (server, probe, planAgain) => {
    const [id] = await planAgain();
    const headers = { authorization: `Bearer ${server.tokens.viewer}` };
    for (const [path, list] of [
      ["", "changes"],
      ["/download", "resource_changes"],
    ] as const) {
      const answer = await fetch(`${server.url}/api/v1/plans/${id}${path}`, { headers });
      const found = ((await answer.json()) as Record<string, unknown[] | undefined>)[list]?.length;
      if (found !== count) throw new Error(`Status ${answer.status} with ${found} changes.`);
    }
    return probe.memory();
  });
  return {
    claim: `A JSON plan of ${Math.round(plan.length / 1e6)} MB, archived and fetched`,
    over: megabytes("peak resident", peak),
    under: megabytes("limit", 400),
    bound: { atMost: 1 },
  };
}

async function guardCalls(): Promise<Claim[]> {
  const plan = instancesPlan(21_500, 1, 21_500);
  const call = `A guard call of ${Math.round(plan.length / 1e6)} MB with one change`;
  const parsing = cpuOfParsing(plan);
  const one = await withServer([guarded("one", plan)], "", async (_, probe, planAgain) => {
    const before = await probe.cpu();
    await planAgain();
    return { cpu: (await probe.cpu()) - before, ...(await probe.memory()) };
  });
  const stacks = ["a", "b", "c"].map((name) => guarded(name, plan));
  const three = await withServer(stacks, CHART_HEAP, (_, probe, planAgain) => planAgain().then(probe.memory));
  return [
    {
      claim: `${call}: memory`,
      over: megabytes("peak resident", one.peak),
      under: megabytes("limit", 300),
      bound: { atMost: 1 },
    },
    {
      claim: `${call}: CPU`,
      over: ms("the server", one.cpu),
      under: ms("`JSON.parse`", parsing),
      bound: { atMost: 4 },
    },
    {
      claim: "Three such calls at once",
      over: megabytes("peak resident", three.peak),
      under: megabytes("the chart's limit", CHART_LIMIT_MB),
      bound: { atMost: 1 },
    },
  ];
}

/** One Helm release, whose values are all of the plan: two million short lines, with a secret among them. */
function oneChangePlan(): string {
  const values = (minutes: number): string[] => {
    const rule = (n: number): string =>
      `rule_${n}:\n  for: ${n % 10 ? 5 : minutes}m\n  level: warning\n  on: true\n  team: t${n % 7}\n`;
    return [`password: ${hex("password", 20)}\n${Array.from({ length: 490_000 }, (_, n) => rule(n)).join("")}`];
  };
  const change = { actions: ["update"], before: { values: values(5) }, after: { values: values(10) } };
  const resource = { address: "helm_release.rules", mode: "managed", type: "helm_release", name: "rules", change };
  return JSON.stringify({ format_version: "1.2", resource_changes: [resource] });
}

async function oneGiantChange(): Promise<Claim> {
  const plan = oneChangePlan();
  const stacks = [stackThatPlans("giant", SMALL, plan)];
  const { peak } = await withServer(stacks, CHART_HEAP, async (server, probe, planAgain) => {
    const [id] = await planAgain();
    const headers = { authorization: `Bearer ${server.tokens.viewer}` };
    const answer = await fetch(`${server.url}/api/v1/plans/${id}/lines?change=helm_release.rules`, { headers });
    if (!(await answer.text()).includes("rule_1:")) throw new Error(`Status ${answer.status}, without its lines.`);
    return probe.memory();
  });
  return {
    claim: `A plan of ${Math.round(plan.length / 1e6)} MB that is one change, archived and read`,
    over: megabytes("peak resident", peak),
    under: megabytes("the chart's limit", CHART_LIMIT_MB),
    bound: { atMost: 1 },
  };
}

export async function largeJsonFits(): Promise<Claim[]> {
  return [await archivedAndFetched(), ...(await guardCalls()), await oneGiantChange()];
}
