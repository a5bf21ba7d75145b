import type { ReactNode } from "react";
import type { Snippet as Lines } from "@/lib/outcome";
import { CopyButton } from "./copy-button";
import { VisibleText } from "./visible-text";

/** Lines to copy into a file. */
export function Snippet({ file, lines }: Lines): ReactNode {
  return (
    <div className="min-w-0 rounded-md border bg-surface">
      <div className="flex items-center justify-between gap-2 border-b py-1 pr-1 pl-3">
        <span className="font-mono text-xs wrap-anywhere text-muted">{file ?? "In the stack's manifest"}</span>
        <CopyButton text={lines} variant="quiet" />
      </div>
      <pre tabIndex={0} className="overflow-x-auto px-3 py-2 font-mono text-xs leading-5">
        <VisibleText text={lines} />
      </pre>
    </div>
  );
}
