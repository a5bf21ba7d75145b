import { Graph, type GraphEdge } from "./model";

export const isDelivery = ({ relation }: GraphEdge): boolean =>
  relation === "code" || relation === "manifests" || relation === "applies";

/** A line from each source and applier to each stack would bury the rest. Of a chain, only its first stack gets one. */
export function linesOf(edges: GraphEdge[]): GraphEdge[] {
  const chains = new Graph();
  for (const edge of edges) if (!isDelivery(edge)) chains.link(edge.from, edge.relation, edge.to);
  const drawn = new Set(edges);
  for (const edge of edges.filter((one) => isDelivery(one) && !one.blocks)) {
    const above = chains.walk(edge.to, (id) => chains.into(id).map(({ from }) => from));
    const isAlike = ({ from, relation, to }: GraphEdge): boolean =>
      from === edge.from && relation === edge.relation && above.has(to);
    if ([...drawn].some(isAlike)) drawn.delete(edge);
  }
  return [...drawn];
}
