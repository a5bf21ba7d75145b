import { isMap, isScalar, isSeq, type ParsedNode } from "yaml";
import { parseNodes } from "./parse";
import type { Steps } from "./steps";

const KEY = "$approvePlan";
const COMMENT = /^[ \t]*,?[ \t]*#[ \t]*\{[ \t]*"\$approvePlan"[ \t]*:[ \t]*"([^"\n]*)"[ \t]*\}/;

export interface Marker {
  /** `cluster/namespace/name`, as written. */
  stack: string;
  steps: Steps;
}

export function markerFor(stack: string): string {
  return `# {"${KEY}": "${stack}"}`;
}

/** The values whose line ends in a marker, in YAML inside strings too. */
export function findMarkers(text: string): Marker[] {
  if (!text.includes(KEY)) return [];

  const visit = (node: ParsedNode | null, steps: Steps): Marker[] => {
    if (isSeq(node)) return node.items.flatMap((item, index) => visit(item, [...steps, index]));
    if (isMap(node)) {
      return node.items.flatMap(({ key, value }) => (isScalar(key) ? visit(value, [...steps, String(key.value)]) : []));
    }
    if (node === null) return [];
    if (isScalar(node) && typeof node.value === "string" && node.value.includes(KEY)) {
      return findMarkers(node.value).map((marker) => ({ ...marker, steps: [...steps, ...marker.steps] }));
    }
    // A block scalar ends after its line break, so a comment there belongs to the next line.
    const end = node.range[1];
    const stack = text[end - 1] === "\n" ? undefined : COMMENT.exec(text.slice(end))?.[1];
    return stack === undefined ? [] : [{ stack, steps }];
  };
  return (parseNodes(text) ?? []).flatMap(({ contents }, document) => visit(contents, [{ document }]));
}
