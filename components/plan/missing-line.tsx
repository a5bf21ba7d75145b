import type { ReactNode } from "react";
import { counted, grouped } from "@/lib/plan/review/wording";

export function MissingLine({ line, total, of }: { line: number; total: number; of: "change" | "text" }): ReactNode {
  return (
    <p role="status" className="border-b bg-warn-soft px-3 py-1.5 text-xs">
      The link names line {grouped(line)}, but this {of} has only {counted(total, "line")}.
    </p>
  );
}
