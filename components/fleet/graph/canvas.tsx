import "@xyflow/react/dist/base.css";
import {
  BaseEdge,
  type Edge,
  type EdgeProps,
  Handle,
  MarkerType,
  type Node,
  type NodeProps,
  Position,
  ReactFlow,
} from "@xyflow/react";
import clsx from "clsx";
import { Maximize, Minus, Plus } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useLayoutEffect, useMemo, useRef, useState } from "react";
import { Button } from "@/components/ui/button";
import { visible } from "@/components/ui/visible-text";
import { isDelivery, linesOf } from "@/lib/workspace/graph/lines";
import { type GraphEdge, type GraphNode, graphPath } from "@/lib/workspace/graph/model";
import { BOX, type Layout, layOut, type Shape } from "./layout";
import { kindOf, NodeState, placeOf, ROLE_ICONS } from "./node-parts";

export interface CanvasProps {
  nodes: GraphNode[];
  edges: GraphEdge[];
  focus: string | null;
}

type Box = Node<{ node: GraphNode; isFocus: boolean }>;
type Line = Edge<ReturnType<Layout["routeOf"]>>;

/** A graph opens no smaller than this, where its smallest text has 11 pixels. What doesn't fit then scrolls. */
const READABLE_ZOOM = 0.92;
const [MIN_ZOOM, MAX_ZOOM, ZOOM_STEP] = [0.05, 2, 1.25];
const MAX_HEIGHT = 1100;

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

function RoutedLine({ data, style, markerEnd, label, labelStyle, labelBgStyle }: EdgeProps<Line>): ReactNode {
  const looks = { style, markerEnd, label, labelStyle, labelBgStyle };
  return (
    data && <BaseEdge path={data.path} labelX={data.middle.x} labelY={data.middle.y} interactionWidth={0} {...looks} />
  );
}

const NODE_TYPES = { object: ObjectBox };
const EDGE_TYPES = { routed: RoutedLine };

function lineOf(edge: GraphEdge, layout: Layout): Line {
  const { from, to, relation, blocks } = edge;
  const color = `var(--color-${blocks ? "danger" : isDelivery(edge) ? "line-strong" : "ink"})`;
  return {
    id: `${from} ${relation} ${to}`,
    type: "routed",
    data: layout.routeOf(from, to),
    source: from,
    target: to,
    style: {
      stroke: color,
      strokeWidth: blocks ? 2.5 : 1.25,
      strokeDasharray: isDelivery(edge) && !blocks ? "4 3" : undefined,
    },
    markerEnd: { type: MarkerType.ArrowClosed, color, markerUnits: "userSpaceOnUse", width: 20, height: 20 },
    label: blocks ? "blocks" : undefined,
    labelStyle: { fill: color, fontSize: 11, fontWeight: 600 },
    labelBgStyle: { fill: "var(--color-surface)" },
  };
}

function Zoom({ zoom, fit, onZoom }: { zoom: number; fit: number; onZoom(zoom: number): void }): ReactNode {
  const buttons = [
    { label: "Zoom in", Icon: Plus, to: Math.min(zoom * ZOOM_STEP, MAX_ZOOM) },
    { label: "Zoom out", Icon: Minus, to: Math.max(zoom / ZOOM_STEP, MIN_ZOOM) },
    { label: "Fit the graph", Icon: Maximize, to: Math.max(fit, MIN_ZOOM) },
  ];
  return (
    <div className="flex gap-1 border-b p-2">
      {buttons.map(({ label, Icon, to }) => (
        <Button key={label} size="small" aria-label={label} title={label} onClick={() => onZoom(to)}>
          <Icon aria-hidden className="size-4" />
        </Button>
      ))}
    </div>
  );
}

export function Canvas({ nodes, edges: all, focus }: CanvasProps): ReactNode {
  const edges = useMemo(() => linesOf(all), [all]);
  const router = useRouter();
  // A live refresh that changes only states keeps the layout, and the reader's zoom.
  const shape = JSON.stringify([nodes.map(({ id }) => id).sort(), edges.map(({ from, to }) => [from, to]).sort()]);
  const layout = useMemo(() => layOut(JSON.parse(shape) as Shape), [shape]);
  const boxes = nodes.map((node): Box => ({
    id: node.id,
    type: "object",
    ...BOX,
    measured: BOX,
    position: layout.cornerOf(node.id),
    data: { node, isFocus: node.id === focus },
  }));
  const frame = useRef<HTMLDivElement>(null);
  const [room, setRoom] = useState(0);
  const [chosen, setChosen] = useState<{ shape: string; zoom: number }>();
  const { width, height } = layout.size;
  const fitsWidth = Math.min(room / width, 1);
  const zoom = chosen?.shape === shape ? chosen.zoom : Math.max(fitsWidth, READABLE_ZOOM);

  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setRoom(entry?.contentRect.width ?? 0));
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);
  // What doesn't fit opens where it matters most.
  const start = focus ?? edges.find(({ blocks }) => blocks)?.from ?? nodes[0]?.id;
  useLayoutEffect(() => {
    if (!frame.current || start === undefined) return;
    const [{ x, y }, { clientWidth, clientHeight }] = [layout.cornerOf(start), frame.current];
    const isInSight = (x + BOX.width) * zoom <= clientWidth;
    frame.current.scrollTo(isInSight ? 0 : x * zoom - clientWidth / 2, y * zoom - clientHeight / 4);
  }, [layout, start, zoom]);

  return (
    <>
      <Zoom
        zoom={zoom}
        fit={Math.min(fitsWidth, MAX_HEIGHT / height)}
        onZoom={(to) => setChosen({ shape, zoom: to })}
      />
      <div
        ref={frame}
        role="group"
        aria-label="The picture, which scrolls"
        tabIndex={0}
        style={{ maxHeight: MAX_HEIGHT }}
        className="overflow-auto"
      >
        <div style={{ width: Math.floor(width * zoom), height: Math.floor(height * zoom) }} className="mx-auto">
          <ReactFlow
            key={shape}
            nodes={boxes}
            edges={edges.toSorted((a, b) => Number(a.blocks) - Number(b.blocks)).map((edge) => lineOf(edge, layout))}
            edgeTypes={EDGE_TYPES}
            nodeTypes={NODE_TYPES}
            onNodeClick={(_, { id }) => router.push(graphPath(id), { scroll: false })}
            viewport={{ x: 0, y: 0, zoom }}
            minZoom={MIN_ZOOM}
            panOnDrag={false}
            zoomOnScroll={false}
            zoomOnPinch={false}
            zoomOnDoubleClick={false}
            preventScrolling={false}
            nodesDraggable={false}
            nodesConnectable={false}
            nodesFocusable={false}
            edgesFocusable={false}
            elementsSelectable={false}
            disableKeyboardA11y
            className="[--xy-background-color:transparent] [--xy-attribution-background-color:transparent] [&_.react-flow\_\_attribution_a]:text-muted!"
          />
        </div>
      </div>
    </>
  );
}
