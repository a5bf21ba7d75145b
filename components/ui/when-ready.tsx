"use client";

import clsx from "clsx";
import { type ReactNode, useSyncExternalStore } from "react";

const never = (): (() => void) => () => undefined;

/** False until the page's scripts have taken it over. A click that comes before that is lost. */
export function useIsReady(): boolean {
  return useSyncExternalStore(
    never,
    () => true,
    () => false,
  );
}

/** Keeps the controls inside disabled until they work. Text and links are usable from the start. */
export function WhenReady({ className, children }: { className?: string; children: ReactNode }): ReactNode {
  return (
    <fieldset
      role="none"
      disabled={!useIsReady()}
      className={clsx("min-w-0 disabled:**:[button,input,select]:cursor-wait", className)}
    >
      {children}
    </fieldset>
  );
}
