"use client";

import type { ReactNode } from "react";
import { useKeys } from "@/components/plan/use-keys";

function move(by: number): void {
  const rows = [...document.querySelectorAll<HTMLElement>("[data-row]")];
  const at = rows.findIndex((row) => row === document.activeElement);
  rows[Math.max(0, at + by)]?.focus();
}

/** j and k walk the rows of a list, and / goes to its search. */
export function ListKeys(): ReactNode {
  useKeys({
    j: () => move(1),
    k: () => move(-1),
    "/": () => document.querySelector<HTMLElement>("input[type=search]")?.focus(),
  });
  return null;
}
