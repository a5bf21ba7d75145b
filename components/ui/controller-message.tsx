import type { ReactNode } from "react";
import { VisibleText } from "./visible-text";

export function ControllerMessage({ text }: { text: string }): ReactNode {
  return (
    <pre
      tabIndex={0}
      className="max-h-96 overflow-auto rounded-md border bg-surface px-3 py-2 font-mono text-xs leading-5 whitespace-pre-wrap"
    >
      <VisibleText text={text.trim()} />
    </pre>
  );
}
