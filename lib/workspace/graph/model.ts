import { type StackRef, stackKey } from "@/lib/stack/ref";
import type { State } from "@/lib/stack/state";
import type { RunState } from "../workspace";

export type Role = "source" | "applier" | "stack" | "workspace" | "secret" | "workload";

export interface GraphNode extends StackRef {
  id: string;
  role: Role;
  /** Its Kubernetes kind. */
  kind: string;
  state?: State;
  run?: RunState;
  /** Why it blocks what follows it, where no state says so. */
  trouble?: string;
  /** It is only named by another object: it is gone, or not the reader's to see. */
  isOnlyNamed?: boolean;
}

/** Each points downstream, from what comes first to what follows. */
export type Relation = "code" | "manifests" | "applies" | "dependsOn" | "writes" | "reads";

export interface GraphEdge {
  from: string;
  to: string;
  relation: Relation;
  blocks: boolean;
}

export function nodeId(kind: string, ref: StackRef): string {
  return `${kind}/${stackKey(ref)}`;
}

export const stackId = (ref: StackRef): string => nodeId("Terraform", ref);

export function graphPath(focus: string): string {
  return `/fleet/graph?${new URLSearchParams({ focus })}`;
}

export class Graph {
  readonly nodes = new Map<string, GraphNode>();
  private readonly outgoing = new Map<string, GraphEdge[]>();
  private readonly incoming = new Map<string, GraphEdge[]>();

  /** Gives the node's id. The first node of an id stays. */
  add(role: Role, kind: string, ref: StackRef, details?: Partial<GraphNode>): string {
    const id = nodeId(kind, ref);
    const { cluster, namespace, name } = ref;
    if (!this.nodes.has(id)) this.nodes.set(id, Object.assign({ id, role, kind, cluster, namespace, name }, details));
    return id;
  }

  link(from: string, relation: Relation, to: string, blocks: boolean = false): void {
    if (this.into(to).some((edge) => edge.from === from && edge.relation === relation)) return;
    const edge = { from, to, relation, blocks };
    if (!this.outgoing.get(from)?.push(edge)) this.outgoing.set(from, [edge]);
    if (!this.incoming.get(to)?.push(edge)) this.incoming.set(to, [edge]);
  }

  outOf(id: string): readonly GraphEdge[] {
    return this.outgoing.get(id) ?? [];
  }

  /** What `id` leads to, by the edges that `isWanted` accepts. */
  below(id: string, isWanted: (edge: GraphEdge) => boolean = () => true): string[] {
    return this.outOf(id).flatMap((edge) => (isWanted(edge) ? edge.to : []));
  }

  into(id: string): readonly GraphEdge[] {
    return this.incoming.get(id) ?? [];
  }

  /** Every node that `next` leads to from `start`, the nearest first, each with the one that it was reached from. */
  walk(start: string, next: (id: string) => string[]): Map<string, string> {
    const reached = new Map([[start, start]]);
    for (const id of reached.keys()) for (const other of next(id)) if (!reached.has(other)) reached.set(other, id);
    reached.delete(start);
    return reached;
  }

  pick(ids: Iterable<string>): GraphNode[] {
    return Array.from(ids, (id) => this.nodes.get(id)).filter((node) => node !== undefined);
  }
}
