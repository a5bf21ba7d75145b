import type { ReactNode } from "react";
import { ControllerMessage } from "@/components/ui/controller-message";

export function WholeMessage({ text, open }: { text: string; open?: boolean }): ReactNode {
  return (
    <details open={open} className="min-w-0">
      <summary className="w-fit text-xs text-muted hover:text-ink">The controller&apos;s whole message</summary>
      <div className="mt-1.5">
        <ControllerMessage text={text} />
      </div>
    </details>
  );
}
