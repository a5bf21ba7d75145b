import { join } from "node:path";
import type { StackDefinition } from "@/demo/platform/definition";
import { readFolder, readText, recordedChange } from "@/demo/platform/recordings";
import { minimalCrd } from "../harness/crds";
import type { KubeObject } from "../harness/kube-client";
import { PROJECT_ROOT } from "../harness/programs";

export const CLUSTER = "prod";
/** All that is the owning team's has this in its name, so one search of an answer finds any of it. */
export const CANARY = /canary/i;
export const OWNERS = "canary-team";
export const OUTSIDERS = "shop";
/** A third team. The audit trail gives its chain to whoever sees all of it, which outsiders must not on either server. */
export const BYSTANDERS = "bystanders";
/** The owners' stack that rows read, and the outsiders' that it is compared with. */
export const READ_TARGET = "canary-quota";
export const OUTSIDERS_TARGET = "basket";
/** Each team has one of these names. */
export const DRIFTED = "policies";
export const WORKSPACE = "legacy";

const plans = join(PROJECT_ROOT, "demo", "plans");
const change = (folder: string, message = "Change") => recordedChange(join(plans, folder), message);
const drifted = {
  applied: readFolder(join(plans, "vault-policies/before")),
  drift: { text: readText(join(plans, "vault-drift/plan.txt")) },
};

export const writeTarget = (index: number): string => `canary-write-${index}`;

/** Two teams whose stacks are as entangled as they can be: alike in name and plan, and with dependants across. */
export function twoTeams(writeTargets: number): StackDefinition[] {
  const theirs = (name: string, details: Partial<StackDefinition>) => ({
    ...{ cluster: CLUSTER, namespace: OUTSIDERS, name },
    ...details,
  });
  const ours = (name: string, details: Partial<StackDefinition>) => ({
    ...{ cluster: CLUSTER, namespace: OWNERS, name, labels: { team: "canary", canary: "yes" } },
    ...details,
  });
  const quota = change("quota", "Raise the canary's quota");
  function marked(before: string, after: string) {
    const [first] = quota.changes;
    return { ...quota, changes: [{ ...first!, plan: { text: first!.plan.text!.replaceAll(before, after) } }] };
  }
  const dependsOn = ["basket", "base"].map((name) => ({ namespace: OUTSIDERS, name }));

  return [
    theirs(OUTSIDERS_TARGET, change("quota")),
    theirs("base", { applied: readFolder(join(plans, "retention/after")) }),
    theirs(DRIFTED, drifted),
    theirs("network", change("plan-error")),
    theirs("flags", { ...change("flags"), namespace: BYSTANDERS }),

    ours(READ_TARGET, {
      ...marked("384", '"canary"'),
      spec: { writeOutputsToSecret: { name: "canary-outputs" } } as object,
    }),
    ours(OUTSIDERS_TARGET, quota),
    ours("canary-addresses", marked("quota", "canary")),
    ours("canary-dependant", { ...quota, spec: { dependsOn } }),
    ours(DRIFTED, drifted),
    ours("canary-failed", change("plan-error")),
    ours("canary-locked", { ...quota, lock: "canary-lock" }),
    ours("canary-auto", { ...quota, spec: { approvePlan: "auto" } }),
    ours("canary-unreadable", { ...quota, spec: { storeReadablePlan: undefined } }),
    ours("canary-shared", { ...quota, source: "shared" }),
    ...Array.from({ length: writeTargets }, (_, index) => ours(writeTarget(index), quota)),
  ];
}

export const WORKSPACE_CRD = minimalCrd("app.terraform.io", "Workspace", "workspaces", ["v1alpha2"]);

const pod = { metadata: { labels: { app: "canary" } } };
const container = { name: "app", image: "canary", envFrom: [{ secretRef: { name: "canary-outputs" } }] };

const workspace = (namespace: string): KubeObject => ({
  apiVersion: "app.terraform.io/v1alpha2",
  kind: "Workspace",
  metadata: { namespace, name: WORKSPACE },
  spec: { name: WORKSPACE, organization: namespace, applyMethod: "manual" },
});

/** What Countersign watches besides stacks. */
export const NEIGHBOURS: KubeObject[] = [
  workspace(OWNERS),
  workspace(OUTSIDERS),
  {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { namespace: OWNERS, name: "canary-app" },
    spec: { selector: { matchLabels: pod.metadata.labels }, template: { ...pod, spec: { containers: [container] } } },
  },
];
