"use client";

import { type ReactNode, useSyncExternalStore } from "react";
import { timeSpan } from "./time-span";

const TICK_MS = 10_000;

function everyTick(notify: () => void): () => void {
  const timer = setInterval(notify, TICK_MS);
  return () => clearInterval(timer);
}

/** How long ago `at` (ISO 8601) was, with the exact time on hover. */
export function Time({ at, className }: { at: string; className?: string }): ReactNode {
  const read = (): string => `${timeSpan(Date.now() - Date.parse(at))} ago`;
  return (
    <time dateTime={at} title={at} className={className} suppressHydrationWarning>
      {useSyncExternalStore(everyTick, read, read)}
    </time>
  );
}
