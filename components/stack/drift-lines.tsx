"use client";

import { type ReactNode, useState } from "react";
import { DiffLines } from "@/components/plan/diff-lines";
import type { Excerpt } from "@/lib/plan/review/row";

interface DriftLinesProps {
  anchor: string;
  first: Excerpt["parts"];
  whole: Excerpt["parts"] | null;
}

export function DriftLines({ anchor, first, whole }: DriftLinesProps): ReactNode {
  const [isUnfolded, setUnfolded] = useState(false);
  const parts = (isUnfolded && whole) || first;
  return (
    <DiffLines anchor={anchor} parts={parts} split={false} targetLine={undefined} onUnfold={() => setUnfolded(true)} />
  );
}
