import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Section } from "@/components/ui/page";
import type { GraphEdge, GraphNode, Relation } from "@/lib/workspace/graph/model";
import type { GraphView } from "@/lib/workspace/graph/view";
import { NodeLink, NodeState } from "./node-parts";

/** What an edge is called from the node that it ends at, and from the one that it starts at. */
const WORDS: Record<Relation, { to: string; from: string }> = {
  manifests: { to: "Manifests from", from: "Manifests for" },
  applies: { to: "Applied by", from: "Applies" },
  code: { to: "Code from", from: "Code for" },
  dependsOn: { to: "Depends on", from: "Needed by" },
  reads: { to: "Reads", from: "Read by" },
  writes: { to: "Written by", from: "Writes outputs to" },
};
const RELATIONS = Object.keys(WORDS) as Relation[];

function Entry({
  node,
  edges,
  nodes,
}: {
  node: GraphNode;
  edges: GraphEdge[];
  nodes: Map<string, GraphNode>;
}): ReactNode {
  const groups = (["to", "from"] as const).flatMap((end) =>
    RELATIONS.map((relation) => ({
      label: WORDS[relation][end],
      others: edges
        .filter((edge) => edge[end] === node.id && edge.relation === relation)
        .flatMap(({ from, to, blocks }) => {
          const other = nodes.get(end === "to" ? from : to);
          return other ? { other, isBlocker: blocks && end === "to" } : [];
        }),
    })),
  );
  return (
    <li className="grid grid-cols-1 gap-x-4 gap-y-1 px-3 py-2 md:grid-cols-2">
      <p className="font-medium">
        <NodeLink node={node} /> <NodeState node={node} />
      </p>
      <dl className="flex flex-col gap-0.5">
        {groups
          .filter(({ others }) => others.length > 0)
          .map(({ label, others }) => (
            <div key={label} className="grid grid-cols-[min(7rem,35%)_minmax(0,1fr)] gap-2 text-xs leading-5">
              <dt className="py-0.5 text-muted">{label}</dt>
              <dd className="flex flex-wrap gap-x-3">
                {others.map(({ other, isBlocker }) => (
                  <span key={other.id}>
                    <NodeLink node={other} beside={node} /> {isBlocker && <Badge tone="danger">Blocks it</Badge>}
                  </span>
                ))}
              </dd>
            </div>
          ))}
      </dl>
    </li>
  );
}

/** All that the picture says, for the keyboard, a screen reader and a phone. */
export function GraphText({ view }: { view: GraphView }): ReactNode {
  const nodes = new Map(view.nodes.map((node) => [node.id, node]));
  const order: GraphNode["role"][] = ["stack", "workspace", "secret", "workload", "applier", "source"];
  const rank = ({ id, role }: GraphNode): number => (id === view.focus?.id ? -1 : order.indexOf(role));
  return (
    <Section title="The graph as a list" count={view.nodes.length}>
      <Card>
        <ul className="divide-y">
          {view.nodes
            .toSorted((a, b) => rank(a) - rank(b))
            .map((node) => (
              <Entry key={node.id} node={node} edges={view.edges} nodes={nodes} />
            ))}
        </ul>
      </Card>
    </Section>
  );
}
