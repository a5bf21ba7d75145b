import { isDeepStrictEqual } from "node:util";
import { chartRbac, renderChart } from "./chart";
import type { Rule } from "./kube";
import type { KubeClient } from "./kube-client";

/** The account `countersign/countersign` and the roles, as a default installation has them. */
export async function applyChartRbac(admin: KubeClient): Promise<void> {
  await admin.createNamespace("countersign");
  for (const object of await chartRbac()) await admin.apply(object);
}

async function serverRules(rbac: object): Promise<Rule[]> {
  const objects = await renderChart({ rbacOnly: true, rbac });
  return objects.find(({ kind, metadata }) => kind === "ClusterRole" && metadata.name === "countersign")!
    .rules as Rule[];
}

/** What one of the chart's `rbac` switches adds to the server's rights. */
export async function rulesAddedBy(option: "runners" | "workloads"): Promise<Rule[]> {
  const [usual, more] = await Promise.all([serverRules({}), serverRules({ [option]: true })]);
  return more.filter((rule) => !usual.some((other) => isDeepStrictEqual(other, rule)));
}
