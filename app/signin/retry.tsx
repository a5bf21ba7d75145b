"use client";

import { useEffect } from "react";
import { api } from "@/components/ui/api";

const EVERY_MS = 3000;

/** Moves on once the session counts. It loads the page anew, since only the browser's own redirects keep a fragment. */
export function Retry(): null {
  useEffect(() => {
    const moveOn = (): void => location.reload();
    const timer = setInterval(() => api("/session").then(moveOn, () => undefined), EVERY_MS);
    return () => clearInterval(timer);
  }, []);
  return null;
}
