import type { Delivery, Link, Source } from "../delivery";
import { type StackRef, stackKey } from "@/lib/stack/ref";
import type { Stack } from "@/lib/stack/stack";
import type { State } from "@/lib/stack/state";
import type { Workload } from "@/lib/stack/workload";
import type { Workspace } from "../workspace";
import { Graph, nodeId, stackId } from "./model";

/** Only what one reader may see. */
export interface Members {
  stacks: readonly Stack[];
  workspaces: readonly Workspace[];
  workloads: readonly Workload[];
  /** The keys of stacks that are depended on, and that the reader may know to be gone. */
  missing: ReadonlySet<string>;
  stateOf(stack: Stack): State;
}

export interface Deliveries {
  ofStack(stack: Stack): Delivery;
  ofWorkspace(workspace: Workspace): Delivery;
}

export function secretId({ cluster, namespace }: StackRef, name: string): string {
  return nodeId("Secret", { cluster, namespace, name });
}

function troubleOf({ failure, isSuspended }: Link): string | undefined {
  return isSuspended ? "Suspended" : (failure ?? undefined);
}

function addSource(graph: Graph, source: Source, relation: "code" | "manifests", to: string): void {
  const trouble = source.presence === "missing" ? "Missing" : troubleOf(source);
  const id = graph.add("source", source.kind, source, { trouble, isOnlyNamed: source.presence !== "present" });
  graph.link(id, relation, to, trouble !== undefined);
}

function addDelivery(graph: Graph, id: string, { applier, code }: Delivery): void {
  if (code) addSource(graph, code, "code", id);
  if (typeof applier === "string") return;
  const trouble = troubleOf(applier);
  const applierId = graph.add("applier", applier.kind, applier, { trouble });
  graph.link(applierId, "applies", id, trouble !== undefined);
  if (graph.into(applierId).length > 0) return;
  for (const source of applier.sources) addSource(graph, source, "manifests", applierId);
}

function addDependencies(graph: Graph, { stacks, missing }: Members): void {
  const notReady = new Set(stacks.filter(({ isReady }) => !isReady).map(stackKey));
  for (const stack of stacks) {
    const waits = stack.reason === "DependencyNotReady" && stack.phase === "blocked";
    for (const other of stack.dependsOn) {
      const key = stackKey(other);
      const trouble = missing.has(key) ? "Missing" : undefined;
      const id = graph.add("stack", "Terraform", other, { isOnlyNamed: true, trouble });
      // The controller names the first dependency that it waits for, also one that is ready but behind.
      const isCause =
        notReady.has(key) || missing.has(key) || stack.message.includes(`'${other.namespace}/${other.name}'`);
      graph.link(id, "dependsOn", stackId(stack), waits && isCause);
    }
  }
}

/** Without `deliveries` it has no sources and no appliers. */
export function buildGraph(members: Members, deliveries?: Deliveries): Graph {
  const graph = new Graph();
  const { stacks, workspaces, workloads } = members;
  const owners = [
    ...stacks.map((one) => ({ one, id: graph.add("stack", "Terraform", one, { state: members.stateOf(one) }) })),
    ...workspaces.map((one) => ({ one, id: graph.add("workspace", "Workspace", one, { run: one.run.state }) })),
  ];
  addDependencies(graph, members);

  for (const { one, id } of owners) {
    if (deliveries) addDelivery(graph, id, "run" in one ? deliveries.ofWorkspace(one) : deliveries.ofStack(one));
    if (one.outputsSecret === null) continue;
    const { cluster, namespace } = one;
    graph.link(id, "writes", graph.add("secret", "Secret", { cluster, namespace, name: one.outputsSecret }));
  }

  const outputsReadBy = (reader: StackRef & { readsSecrets: string[] }): string[] =>
    reader.readsSecrets.map((name) => secretId(reader, name)).filter((id) => graph.nodes.has(id));
  for (const { one, id } of owners) for (const secret of outputsReadBy(one)) graph.link(secret, "reads", id);
  for (const workload of workloads) {
    for (const secret of outputsReadBy(workload))
      graph.link(secret, "reads", graph.add("workload", workload.kind, workload));
  }
  return graph;
}
