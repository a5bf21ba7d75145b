// Shapes whose work could grow faster than they do, each at one size and at ten times that.
import { packPlan } from "@/lib/plan/packed";
import type { StackRef } from "@/lib/stack/ref";
import { Graph, stackId } from "@/lib/workspace/graph/model";
import { adviceOnWait } from "@/lib/workspace/graph/waits";
import { type Claim, medians, ms } from "./measure";

const range = (length: number): number[] => Array.from({ length }, (_, n) => n);

function change(address: string, change: object): object {
  const [type, name] = address.split(".");
  return { address, mode: "managed", type, name, change };
}

function archiving(resource_changes: object[], resources: object[] = []): () => void {
  const plan = { format_version: "1.2", planned_values: {}, resource_changes };
  const bytes = Buffer.from(JSON.stringify({ ...plan, configuration: { root_module: { resources } } }));
  return () => {
    const packed = packPlan(bytes, []);
    if (!packed.ok) throw new Error(packed.problem.detail);
  };
}

/** Subnets are replaced, and one group lists them all. */
function gathering(count: number): () => void {
  const subnets = range(count).map((n) => `aws_subnet.s${n}`);
  const replaced = { actions: ["delete", "create"], after_unknown: { id: true }, replace_paths: [["vpc_id"]] };
  const group = change("aws_db_subnet_group.all", {
    actions: ["update"],
    before: { subnet_ids: subnets },
    after: { subnet_ids: subnets.map(() => null) },
    after_unknown: { subnet_ids: subnets.map(() => true) },
  });
  const references = subnets.flatMap((address) => [`${address}.id`, address]);
  return archiving(
    [...subnets.map((id) => change(id, { ...replaced, before: { id, vpc_id: "a" }, after: { vpc_id: "b" } })), group],
    [{ address: "aws_db_subnet_group.all", expressions: { subnet_ids: { references } } }],
  );
}

/** A statement with as many actions as resources gains an action. */
function policy(count: number): () => void {
  const Resource = range(count).map((n) => `arn:aws:s3:::bucket-${n}/*`);
  const [before, after] = [count, count + 1].map((actions) => {
    const statement = { Effect: "Allow", Action: range(actions).map((n) => `s3:Action${n}`), Resource };
    return { policy: JSON.stringify({ Statement: [statement] }) };
  });
  return archiving([change("aws_iam_policy.wide", { actions: ["update"], before, after })]);
}

/** Each stack waits for the one before it. */
function waiting(count: number): () => void {
  const graph = new Graph();
  const ref = (n: number): StackRef => ({ cluster: "production", namespace: "team", name: `s${n}` });
  for (const n of range(count + 1)) graph.add("stack", "Terraform", ref(n));
  for (const n of range(count)) graph.link(stackId(ref(n)), "dependsOn", stackId(ref(n + 1)), true);
  return () => void adviceOnWait(graph, ref(count));
}

const SHAPES = [
  { claim: "Tracing causes grows with the plan", of: "replacements in one list", make: gathering, size: 300, runs: 1 },
  { claim: "Judging a policy grows with it", of: "actions and resources", make: policy, size: 50, runs: 10 },
  { claim: "Explaining a wait grows with its chain", of: "stacks", make: waiting, size: 100, runs: 100 },
];

async function cpuOf(work: () => void, runs: number): Promise<number> {
  const start = process.cpuUsage();
  range(runs).forEach(work);
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000;
}

export async function workGrowsWithInput(): Promise<Claim[]> {
  const claims: Claim[] = [];
  for (const { claim, of, make, size, runs } of SHAPES) {
    const [small, large] = [make(size), make(size * 10)];
    const cpu = await medians(5, { large: () => cpuOf(large, runs), small: () => cpuOf(small, runs) });
    claims.push({
      claim,
      over: ms(`${size * 10} ${of}`, cpu.large),
      under: ms(`${size} ${of}`, cpu.small),
      bound: { atMost: 20 },
    });
  }
  return claims;
}
