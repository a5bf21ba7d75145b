import { Box, Cloud, GitBranch, KeyRound, Layers, type LucideIcon, RefreshCw, TriangleAlert } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { RunBadge } from "@/components/fleet/workspace-badges";
import { StateBadge } from "@/components/stack/state-badge";
import { Badge } from "@/components/ui/badge";
import { buttonClass } from "@/components/ui/button";
import { visible } from "@/components/ui/visible-text";
import { type GraphNode, graphPath, type Role } from "@/lib/workspace/graph/model";
import { stackPath } from "@/lib/stack/ref";
import { workspacePath } from "@/lib/workspace/workspace";

export const ROLE_ICONS: Record<Role, LucideIcon> = {
  source: GitBranch,
  applier: RefreshCw,
  stack: Layers,
  workspace: Cloud,
  secret: KeyRound,
  workload: Box,
};

export const kindOf = ({ role, kind }: GraphNode): string => (role === "stack" ? "Stack" : kind);
export const placeOf = ({ cluster, namespace }: GraphNode): string => [cluster, namespace].filter(Boolean).join("/");

export function pageOfNode(node: GraphNode): string | null {
  if (node.role === "workspace") return workspacePath(node);
  return node.role === "stack" && !node.isOnlyNamed ? stackPath(node) : null;
}

export function NodeState({ node: { state, run, trouble, isOnlyNamed } }: { node: GraphNode }): ReactNode {
  if (state) return <StateBadge state={state} />;
  if (run) return <RunBadge run={{ state: run }} />;
  if (trouble === undefined) return isOnlyNamed && <Badge>Not visible</Badge>;
  return (
    <Badge tone={trouble === "Suspended" ? "warn" : "danger"} className="max-w-full">
      <TriangleAlert aria-hidden className="size-3 shrink-0" />
      <span className="truncate">{visible(trouble)}</span>
    </Badge>
  );
}

/** By default it leads to the graph around the node. `beside` is a node whose place need not be said again. */
export function NodeLink({
  node,
  href,
  beside,
}: {
  node: GraphNode;
  href?: string | null;
  beside?: GraphNode;
}): ReactNode {
  const place = beside && placeOf(beside) === placeOf(node) ? "" : `${placeOf(node)}/`;
  return (
    <span className="wrap-anywhere">
      <span className="text-muted">{kindOf(node)}</span>{" "}
      <Link href={href ?? graphPath(node.id)} prefetch={false} className="link inline-block py-0.5">
        {visible(place + node.name)}
      </Link>
    </span>
  );
}

export function FocusBar({ node }: { node: GraphNode }): ReactNode {
  const page = pageOfNode(node);
  return (
    <div className="flex flex-wrap items-center gap-2">
      <h2 className="mr-auto wrap-anywhere">
        <span className="text-muted">
          Around {kindOf(node)} {visible(placeOf(node))}/
        </span>
        <span className="font-semibold">{visible(node.name)}</span> <NodeState node={node} />
      </h2>
      {page && (
        <Link href={page} prefetch={false} className={buttonClass()}>
          Open the {node.role}
        </Link>
      )}
      <Link href="/fleet/graph" prefetch={false} className={buttonClass()}>
        Back to the whole graph
      </Link>
    </div>
  );
}
