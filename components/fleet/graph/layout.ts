import { Graph, layout } from "@dagrejs/dagre";

export interface Point {
  x: number;
  y: number;
}

export type Shape = [ids: string[], links: [from: string, to: string][]];

export interface Layout {
  size: { width: number; height: number };
  /** The top left corner of a box. */
  cornerOf(id: string): Point;
  /** An SVG path that goes around the boxes in between, and the middle of it. */
  routeOf(from: string, to: string): { path: string; middle: Point };
}

export const BOX = { width: 176, height: 70 };

/** Curves that leave and meet each point level, so that a line enters a box from its side. */
function pathThrough(points: Point[]): string {
  return points
    .map(({ x, y }, at) => {
      const before = points[at - 1];
      if (!before) return `M${x} ${y}`;
      const halfway = (before.x + x) / 2;
      return `C${halfway} ${before.y} ${halfway} ${y} ${x} ${y}`;
    })
    .join("");
}

export function layOut([ids, links]: Shape): Layout {
  const graph = new Graph().setGraph({ rankdir: "LR", nodesep: 10, ranksep: 52, edgesep: 6, marginx: 16, marginy: 16 });
  for (const id of ids) graph.setNode(id, { ...BOX });
  for (const [from, to] of links) graph.setEdge(from, to, {});
  layout(graph);
  const columns = new Set(ids.map((id) => Math.round(graph.node(id).x)));
  const { width = 0, height = 0 } = graph.graph();

  return {
    size: { width, height },
    cornerOf: (id) => ({ x: graph.node(id).x - BOX.width / 2, y: graph.node(id).y - BOX.height / 2 }),
    routeOf(from, to): ReturnType<Layout["routeOf"]> {
      const [start, end]: [Point, Point] = [graph.node(from), graph.node(to)];
      // In a circle, one line has to run from right to left.
      const half = (end.x < start.x ? -BOX.width : BOX.width) / 2;
      const between = (graph.edge(from, to).points as Point[]).slice(1, -1);
      const lanes = between
        .filter(({ x }) => from !== to && columns.has(Math.round(x)))
        .flatMap(({ x, y }) => [
          { x: x - half, y },
          { x: x + half, y },
        ]);
      // The two lines of a circle would otherwise lie on each other.
      const aside = half < 0 ? BOX.height / 3 : 0;
      const [first, last] = [
        { x: start.x + half, y: start.y + aside },
        { x: end.x - half, y: end.y + aside },
      ];
      const next = lanes[0] ?? last;
      return {
        path: pathThrough([first, ...lanes, last]),
        middle: { x: (first.x + next.x) / 2, y: (first.y + next.y) / 2 },
      };
    },
  };
}
