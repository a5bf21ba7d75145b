import "@xyflow/react/dist/base.css";
import { Graph, layout } from "@dagrejs/dagre";
import {
  type Edge,
  Handle,
  MarkerType,
  type Node,
  type NodeProps,
  Panel,
  Position,
  ReactFlow,
  useReactFlow,
} from "@xyflow/react";
import clsx from "clsx";
import { Maximize, Minus, Plus } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useMemo } from "react";
import { Button } from "@/components/ui/button";
import { visible } from "@/components/ui/visible-text";
import { type GraphEdge, type GraphNode, graphPath } from "@/lib/stack/graph/model";
import { kindOf, NodeState, placeOf, ROLE_ICONS } from "./node-parts";

export interface CanvasProps {
  nodes: GraphNode[];
  edges: GraphEdge[];
  focus: string | null;
}

type Box = Node<{ node: GraphNode; isFocus: boolean }>;
type Shape = [ids: string[], links: [from: string, to: string][]];

const SIZE = { width: 176, height: 70 };
const FIT = { padding: 0.04, maxZoom: 1 };

function ObjectBox({ data: { node, isFocus } }: NodeProps<Box>): ReactNode {
  const Icon = ROLE_ICONS[node.role];
  const isStack = node.role === "stack" || node.role === "workspace";
  return (
    <div
      title={visible(`${kindOf(node)} ${placeOf(node)}/${node.name}`)}
      className={clsx(
        "flex size-full cursor-pointer flex-col justify-center rounded-lg border px-2 hover:border-accent",
        isStack ? "border-line-strong bg-surface shadow-sm" : "bg-sunken",
        node.isOnlyNamed && "border-dashed",
        isFocus && "outline-2 outline-accent",
      )}
    >
      <Handle type="target" position={Position.Left} className="opacity-0" />
      <span className="truncate text-xs text-muted">{visible(placeOf(node))}</span>
      <span className="flex items-center gap-1.5 font-semibold">
        <Icon aria-hidden className="size-3.5 shrink-0 text-muted" />
        <span className="truncate">{visible(node.name)}</span>
      </span>
      <span className="mt-0.5 flex text-xs text-muted">
        {isStack || node.trouble !== undefined ? <NodeState node={node} /> : node.kind}
      </span>
      <Handle type="source" position={Position.Right} className="opacity-0" />
    </div>
  );
}

const NODE_TYPES = { object: ObjectBox };

function positionsOf([ids, links]: Shape): Map<string, { x: number; y: number }> {
  const graph = new Graph().setGraph({ rankdir: "LR", nodesep: 14, ranksep: 56, edgesep: 4 });
  for (const id of ids) graph.setNode(id, { ...SIZE });
  for (const [from, to] of links) graph.setEdge(from, to, {});
  layout(graph);
  return new Map(
    ids.map((id) => [id, { x: graph.node(id).x - SIZE.width / 2, y: graph.node(id).y - SIZE.height / 2 }]),
  );
}

function lineOf({ from, to, relation, blocks }: GraphEdge): Edge {
  const isDelivery = relation === "code" || relation === "manifests" || relation === "applies";
  const color = `var(--color-${blocks ? "danger" : isDelivery ? "line-strong" : "ink"})`;
  return {
    id: `${from} ${relation} ${to}`,
    source: from,
    target: to,
    style: {
      stroke: color,
      strokeWidth: blocks ? 2.5 : 1.25,
      strokeDasharray: isDelivery && !blocks ? "4 3" : undefined,
    },
    markerEnd: { type: MarkerType.ArrowClosed, color, markerUnits: "userSpaceOnUse", width: 20, height: 20 },
    label: blocks ? "blocks" : undefined,
    labelStyle: { fill: color, fontSize: 11, fontWeight: 600 },
    labelBgStyle: { fill: "var(--color-surface)" },
  };
}

function Zoom(): ReactNode {
  const { zoomIn, zoomOut, fitView } = useReactFlow();
  const buttons = [
    { label: "Zoom in", Icon: Plus, act: zoomIn },
    { label: "Zoom out", Icon: Minus, act: zoomOut },
    { label: "Fit the graph", Icon: Maximize, act: () => fitView(FIT) },
  ];
  return (
    <Panel position="bottom-left" className="flex gap-1">
      {buttons.map(({ label, Icon, act }) => (
        <Button key={label} size="small" aria-label={label} title={label} onClick={() => void act()}>
          <Icon aria-hidden className="size-4" />
        </Button>
      ))}
    </Panel>
  );
}

export function Canvas({ nodes, edges, focus }: CanvasProps): ReactNode {
  const router = useRouter();
  // A live refresh that changes only states keeps the layout, and the reader's zoom.
  const shape = JSON.stringify([nodes.map(({ id }) => id).sort(), edges.map(({ from, to }) => [from, to]).sort()]);
  const positions = useMemo(() => positionsOf(JSON.parse(shape) as Shape), [shape]);
  const boxes = nodes.map((node): Box => ({
    id: node.id,
    type: "object",
    ...SIZE,
    measured: SIZE,
    position: positions.get(node.id) ?? { x: 0, y: 0 },
    data: { node, isFocus: node.id === focus },
  }));
  return (
    <ReactFlow
      key={shape}
      nodes={boxes}
      edges={edges.map(lineOf)}
      nodeTypes={NODE_TYPES}
      onNodeClick={(_, { id }) => router.push(graphPath(id), { scroll: false })}
      fitView
      fitViewOptions={FIT}
      minZoom={0.05}
      zoomOnScroll={false}
      preventScrolling={false}
      nodesDraggable={false}
      nodesConnectable={false}
      nodesFocusable={false}
      edgesFocusable={false}
      elementsSelectable={false}
      disableKeyboardA11y
      className="[--xy-attribution-background-color:transparent] [&_.react-flow\_\_attribution_a]:text-muted!"
    >
      <Zoom />
    </ReactFlow>
  );
}
