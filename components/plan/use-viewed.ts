import { useCallback, useMemo } from "react";
import type { Entry } from "@/lib/plan/review/entry";
import { useStored } from "./use-stored";

const MAX_MARKS = 20_000;

/** What is stored is each entry's mark, so a change that is planned differently is unviewed again. */
export function useViewed(scope: string): [ReadonlySet<string>, (entries: Entry[], viewed: boolean) => void] {
  const [stored, write] = useStored(`viewed:${scope}`);
  const setViewed = useCallback(
    (entries: Entry[], viewed: boolean): void =>
      write((text) => {
        const marks = new Set(text.split(" "));
        for (const { mark } of entries) marks[viewed ? "add" : "delete"](mark);
        return [...marks].slice(-MAX_MARKS).join(" ");
      }),
    [write],
  );
  return [useMemo(() => new Set(stored.split(" ")), [stored]), setViewed];
}
