"use client";

import { type ReactNode, useSyncExternalStore } from "react";

const TICK_MS = 10_000;
const UNITS: [name: string, seconds: number][] = [
  ["day", 86_400],
  ["hour", 3_600],
  ["minute", 60],
];

function ago(at: string): string {
  const seconds = (Date.now() - Date.parse(at)) / 1000;
  const unit = UNITS.find(([, length]) => seconds >= length);
  if (!unit) return "less than a minute ago";
  const count = Math.floor(seconds / unit[1]);
  return `${count} ${unit[0]}${count === 1 ? "" : "s"} ago`;
}

function everyTick(notify: () => void): () => void {
  const timer = setInterval(notify, TICK_MS);
  return () => clearInterval(timer);
}

/** How long ago `at` (ISO 8601) was, with the exact time on hover. */
export function Time({ at, className }: { at: string; className?: string }): ReactNode {
  const read = (): string => ago(at);
  return (
    <time dateTime={at} title={at} className={className} suppressHydrationWarning>
      {useSyncExternalStore(everyTick, read, read)}
    </time>
  );
}
