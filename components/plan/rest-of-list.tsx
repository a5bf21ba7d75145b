import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { counted } from "@/lib/plan/review/wording";
import type { Entries } from "./use-entries";

/** Stands for the changes of a list that is not here yet. */
export function RestOfList({ count, list: { error, retry } }: { count: number; list: Entries }): ReactNode {
  if (!error) return <p className="py-2 text-xs text-muted">Loading {counted(count, "change")}…</p>;
  return (
    <p role="alert" className="flex flex-wrap items-center gap-2 py-2 text-danger">
      {counted(count, "change")} could not be listed. {error.message}
      <Button size="small" onClick={retry}>
        Try again
      </Button>
    </p>
  );
}
