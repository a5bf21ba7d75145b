import type { CSSProperties, ReactNode } from "react";

const CHUNK = 100;

/** Lets the browser skip the layout of lines that are out of sight. They can still be selected and found. */
export function Chunks({ lines }: { lines: ReactNode[] }): ReactNode {
  return Array.from({ length: Math.ceil(lines.length / CHUNK) }, (_, index) => {
    const chunk = lines.slice(index * CHUNK, (index + 1) * CHUNK);
    return (
      <div
        key={index}
        className={index > 0 ? "line-chunk" : undefined}
        style={{ "--count": chunk.length } as CSSProperties}
      >
        {chunk}
      </div>
    );
  });
}
