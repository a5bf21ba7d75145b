import { Agent } from "node:https";
import pLimit from "p-limit";
import type { Terraform } from "@/demo/tofu/terraform";
import { missingRealCrd } from "../crds";
import { type Kube, startKube } from "../kube";
import { collectionPath, KubeClient, pathOf } from "../kube-client";
import { applyChartRbac } from "../rights";
import { copyStacks } from "./copies";
import { appliedByFlux, byTeam, fluxObjects, type Repositories } from "./flux";
import { firstState, firstStatus, nextStatus, type State, stackManifest, STACKS_PER_TEAM, storedPlan } from "./stacks";

export interface FleetCluster {
  name: string;
  kube: Kube;
  /** As the API server has them, in the order of `stackManifest`. */
  stacks: Terraform[];
  /** Of Countersign's service account, which has the roles that it ships with. */
  token: string;
  /** Writes what the controller would after one more pass over the nth stack. */
  pass(index: number, state: State): Promise<void>;
  stop(): Promise<void>;
}

/** This group may see and approve every stack. A group named as a team may do so in that team's namespace. */
export const EVERYWHERE = "platform";

const WRITES_AT_ONCE = 6;
/** Ten teams in a row make the same changes, as when they take up a module's new version. */
const ALIKE_TEAMS = 10;

function binding(group: string, namespace?: string): Parameters<KubeClient["apply"]>[0] {
  const apiGroup = "rbac.authorization.k8s.io";
  const roleRef = { apiGroup, kind: "ClusterRole", name: "countersign-approver" };
  const kind = namespace === undefined ? "ClusterRoleBinding" : "RoleBinding";
  const object = { apiVersion: `${apiGroup}/v1`, kind, metadata: { name: group, namespace } };
  return Object.assign(object, { roleRef, subjects: [{ kind: "Group", name: group }] });
}

/** A real API server with `size` stacks in it. No controller runs. */
export async function startFleetCluster(name: string, size: number, repositories: Repositories): Promise<FleetCluster> {
  const kube = await startKube({ terraform: missingRealCrd() ? undefined : "real" });
  const agent = new Agent({ keepAlive: true });
  const admin = new KubeClient(kube.url, kube.ca, kube.tokenOf("admin"), agent);
  const limit = pLimit(WRITES_AT_ONCE);
  const each = <T>(items: T[], write: (item: T, index: number) => Promise<unknown>): Promise<unknown> =>
    Promise.all(items.map((item, index) => limit(write, item, index)));
  const { revision } = repositories.code;
  const stacks = Array.from({ length: size }, (_, index) => appliedByFlux(stackManifest(index)));
  let lastVersion = size;

  const setStatus = async (index: number, stack: Terraform, status: unknown): Promise<void> => {
    stacks[index] = await admin.call<Terraform>("PUT", `${pathOf(stack)}/status`, { ...stack, status });
  };

  async function create(manifest: Terraform, index: number): Promise<void> {
    const path = collectionPath(manifest.apiVersion, manifest.kind, manifest.metadata.namespace);
    const stack = await admin.call<Terraform>("POST", path, manifest);
    await setStatus(index, stack, firstStatus(stack, firstState(index), revision));
  }

  async function copyTo(team: string, number: number): Promise<void> {
    const start = (number + 1) * STACKS_PER_TEAM;
    const copies = await copyStacks(kube.etcdUrl, stacks.slice(0, Math.min(STACKS_PER_TEAM, size - start)), team);
    stacks.splice(start, copies.length, ...copies);
  }

  async function storeFirstPlan(stack: Terraform, index: number): Promise<void> {
    const version = Math.floor(index / (STACKS_PER_TEAM * ALIKE_TEAMS)) * STACKS_PER_TEAM + (index % STACKS_PER_TEAM);
    if (["waiting", "applied"].includes(firstState(index))) await admin.apply(storedPlan(stack, revision, version));
  }

  async function pass(index: number, state: State): Promise<void> {
    const stack = stacks[index];
    if (!stack) throw new Error(`Cluster ${name} has no stack ${index}.`);
    if (state === "waiting") await admin.apply(storedPlan(stack, revision, ++lastVersion));
    await setStatus(index, stack, nextStatus(stack, state, revision));
  }

  async function stop(): Promise<void> {
    limit.clearQueue();
    agent.destroy();
    await kube.stop();
  }

  try {
    const teams = [...byTeam(stacks).keys()];
    await each(["flux-system", ...teams], (namespace) => admin.createNamespace(namespace));
    await applyChartRbac(admin);
    const bindings = [binding(EVERYWHERE), ...teams.map((team) => binding(team, team))];
    await each([...bindings, ...fluxObjects(name, stacks, repositories)], (object) => admin.apply(object));
    await each(stacks.slice(0, STACKS_PER_TEAM), create);
    await each(teams.slice(1), copyTo);
    await each(stacks, storeFirstPlan);
    // All that is optional, since a refused kind is listed again from time to time.
    // This also waits until RBAC has taken in all of the above.
    const resources = ["pods", "events", "deployments", "statefulsets", "daemonsets", "cronjobs"];
    const optional = { apiGroups: ["", "apps", "batch"], resources, verbs: ["list", "watch"] };
    await kube.grant({ kind: "ServiceAccount", namespace: "countersign", name: "countersign" }, [optional]);
    return { name, kube, stacks, token: await kube.serviceAccountToken("countersign", "countersign"), pass, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
