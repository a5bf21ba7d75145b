import type { Graph, GraphEdge, GraphNode } from "./model";

export interface Blocker {
  cause: GraphNode;
  /** The stacks that wait for it, the nearest first. */
  blocked: GraphNode[];
  /** It waits for itself, through the others, and so for ever. */
  isCycle: boolean;
}

export const isWait = ({ blocks, relation }: GraphEdge): boolean => blocks && relation === "dependsOn";

/** Follows one chain of waits upstream, to its head or to where it meets itself. */
function headOf(graph: Graph, start: string): string {
  const passed = new Set<string>();
  let id = start;
  while (!passed.has(id)) {
    passed.add(id);
    id = graph.into(id).find(isWait)?.from ?? id;
  }
  return id;
}

function stackBlockers(graph: Graph): Blocker[] {
  const awaited = [...graph.nodes.keys()].filter((id) => graph.outOf(id).some(isWait));
  const waitsItself = (id: string): boolean => graph.into(id).some(isWait);
  const explained = new Set<string>();
  const blockers: Blocker[] = [];
  // What is left after the heads of chains lies in a cycle or behind one.
  for (const id of [...awaited.filter((one) => !waitsItself(one)), ...awaited.filter(waitsItself)]) {
    if (explained.has(id)) continue;
    const head = headOf(graph, id);
    const blocked = [...graph.walk(head, (one) => graph.below(one, isWait)).keys()];
    for (const one of [head, ...blocked]) explained.add(one);
    for (const cause of graph.pick([head]))
      blockers.push({ cause, blocked: graph.pick(blocked), isCycle: waitsItself(head) });
  }
  return blockers;
}

/** A source or an applier in trouble keeps changes from its own stacks. It is not why those hold up others. */
function deliveryBlockers(graph: Graph): Blocker[] {
  const fed = (id: string): string[] =>
    graph.outOf(id).flatMap(({ to, relation }) => {
      if (relation === "manifests") return fed(to);
      return relation === "code" || relation === "applies" ? to : [];
    });
  return [...graph.nodes.values()]
    .filter(({ role, trouble }) => trouble !== undefined && role !== "stack")
    .map((cause) => ({ cause, blocked: graph.pick(new Set(fed(cause.id))), isCycle: false }));
}

/** The first causes, those that block the most first. */
export function blockersOf(graph: Graph): Blocker[] {
  return [...stackBlockers(graph), ...deliveryBlockers(graph)].sort((a, b) => b.blocked.length - a.blocked.length);
}
