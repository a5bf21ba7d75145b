"use client";

import dynamic from "next/dynamic";
import { type ReactNode, useSyncExternalStore } from "react";
import type { CanvasProps } from "./canvas";
import { untilLoaded } from "@/components/ui/until-loaded";

const WIDE = "(min-width: 48rem)";

const Canvas = dynamic(async () => (await untilLoaded(() => import("./canvas"))).Canvas, {
  ssr: false,
  loading: () => <p className="h-[32rem] p-4 text-muted">Drawing the graph…</p>,
});

function onResize(notify: () => void): () => void {
  const query = matchMedia(WIDE);
  query.addEventListener("change", notify);
  return () => query.removeEventListener("change", notify);
}

/** A phone gets the list alone, and never loads the code that draws. */
export function GraphPicture(props: CanvasProps): ReactNode {
  const isWide = useSyncExternalStore(
    onResize,
    () => matchMedia(WIDE).matches,
    () => false,
  );
  return (
    <figure aria-label="The graph as a picture" className="max-md:hidden 2xl:-mx-44">
      <div className="min-h-32 overflow-hidden rounded-lg border bg-surface">{isWide && <Canvas {...props} />}</div>
      <figcaption className="mt-2 text-xs text-muted">
        Changes flow from left to right. Faint lines bring manifests and code to the first stack of a chain, and a thick
        line marked “blocks” holds up what follows. Click an object to see only what lies around it. Scroll for what
        doesn&apos;t fit. The list below has every link.
      </figcaption>
    </figure>
  );
}
