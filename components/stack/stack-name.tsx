import type { ReactNode } from "react";
import type { StackRef } from "@/lib/stack/ref";

/** The same name stands in many clusters, so the cluster is never left out. */
export function StackName({ stack }: { stack: StackRef }): ReactNode {
  return (
    <span className="wrap-anywhere">
      <span className="text-muted">
        {stack.cluster}/{stack.namespace}/
      </span>
      <span className="font-semibold">{stack.name}</span>
    </span>
  );
}
