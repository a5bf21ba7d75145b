import { type StackRef, stackKey } from "@/lib/stack/ref";
import { isWait } from "./blockers";
import { type Graph, type GraphNode, stackId } from "./model";

const CAUSES_NAMED = 3;

const awaitedBy = (graph: Graph, id: string): string[] =>
  graph.into(id).flatMap((edge) => (isWait(edge) ? edge.from : []));

/** The shortest way from a stack back to itself, each waiting for the next. */
function cycleThrough(graph: Graph, id: string): GraphNode[] | null {
  const reached = graph.walk(id, (one) => awaitedBy(graph, one));
  const last = [id, ...reached.keys()].find((one) => awaitedBy(graph, one).includes(id));
  if (last === undefined) return null;
  const way = [id];
  for (let one: string | undefined = last; one !== undefined; one = reached.get(one)) way.unshift(one);
  return graph.pick(way);
}

/** Those that are in a cycle, or wait behind one: what is left when each wait that can end has ended. */
function stuckAmong(graph: Graph, ids: string[]): string[] {
  const waits = new Map(ids.map((id) => [id, awaitedBy(graph, id).length]));
  const freed = new Set(ids.filter((id) => waits.get(id) === 0));
  for (const id of freed) {
    for (const below of graph.below(id, isWait)) {
      const left = (waits.get(below) ?? 0) - 1;
      waits.set(below, left);
      if (left === 0) freed.add(below);
    }
  }
  return ids.filter((id) => !freed.has(id));
}

function adviceOnHead(graph: Graph, head: GraphNode, waiting: string | undefined): string {
  const key = stackKey(head);
  if (head.trouble !== undefined) {
    return `${key} doesn't exist. Add it, or take it out of the dependsOn of ${graph
      .pick([waiting ?? ""])
      .map(stackKey)
      .join()}.`;
  }
  return head.isOnlyNamed
    ? `The wait begins at ${key}, which you can't see here. Check its name, or ask the team that owns it.`
    : `The wait begins at ${key}. Approve or fix that stack, and this one goes on by itself.`;
}

/** Where a blocked stack's wait begins, and what ends it. Null if the graph doesn't know. */
export function adviceOnWait(graph: Graph, stack: StackRef): string | null {
  const id = stackId(stack);
  const upstream = graph.walk(id, (one) => awaitedBy(graph, one));
  const heads = graph.pick(upstream.keys()).filter((node) => awaitedBy(graph, node.id).length === 0);
  const advice = heads.map((head) => adviceOnHead(graph, head, upstream.get(head.id)));
  for (const one of stuckAmong(graph, [id, ...upstream.keys()])) {
    const cycle = cycleThrough(graph, one)?.map(stackKey).join(" → ");
    if (!cycle) continue;
    advice.unshift(
      `It ${one === id ? "is in" : "waits behind"} a dependency cycle: ${cycle}. Take one dependsOn out in Git.`,
    );
    break;
  }
  return advice.slice(0, CAUSES_NAMED).join(" ") || null;
}
