"use client";

import { useQueryClient } from "@tanstack/react-query";
import dynamic from "next/dynamic";
import { type ComponentProps, type MouseEvent, type ReactElement, type ReactNode, useRef } from "react";
import type { DialogWindowProps } from "./dialog-window";
import { useIsReady } from "./when-ready";
import { untilLoaded } from "./until-loaded";

// Radix loads once the page has started, which is well before anyone opens a dialog.
const DialogWindow = dynamic(async () => (await untilLoaded(() => import("./dialog-window"))).DialogWindow, {
  ssr: false,
});

interface DialogProps extends Omit<DialogWindowProps, "opener"> {
  /** The button that opens it. Without one, it can only be closed. */
  trigger: ReactElement<ComponentProps<"button">> | null;
}

export function Dialog({ trigger, ...dialog }: DialogProps): ReactNode {
  const opener = useRef<HTMLButtonElement>(null);
  const isReady = useIsReady();
  const queries = useQueryClient();
  // What is on its way can't be called back, so the dialog stays to show what came of it.
  function onOpenChange(open: boolean): void {
    if (open || queries.isMutating() === 0) dialog.onOpenChange(open);
  }
  return (
    <>
      {trigger && (
        <trigger.type
          {...trigger.props}
          ref={opener}
          disabled={trigger.props.disabled || !isReady}
          aria-haspopup="dialog"
          aria-expanded={dialog.open}
          onClick={(event: MouseEvent<HTMLButtonElement>) => {
            trigger.props.onClick?.(event);
            dialog.onOpenChange(true);
          }}
        />
      )}
      <DialogWindow {...dialog} onOpenChange={onOpenChange} opener={opener} />
    </>
  );
}
