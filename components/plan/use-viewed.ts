import { useCallback, useMemo } from "react";
import type { Entry } from "@/lib/plan/review/entry";
import { useStored } from "./use-stored";

/** Of all the plans of one scope. That is 2 MB, of the 5 that a browser keeps for a site. */
const MAX_MARKS = 120_000;

const marksIn = (text: string): Set<string> => new Set(text.split(" ").filter((mark) => mark !== ""));

/** What is stored is each entry's mark, so a change that is planned differently is unviewed again. */
export function useViewed(scope: string): [ReadonlySet<string>, (entries: Entry[], viewed: boolean) => void] {
  const [stored, write] = useStored(`viewed:${scope}`);
  const setViewed = useCallback(
    (entries: Entry[], viewed: boolean): void =>
      write((text) => {
        const marks = marksIn(text);
        for (const { mark } of entries) marks[viewed ? "add" : "delete"](mark);
        return [...marks].slice(-MAX_MARKS).join(" ");
      }),
    [write],
  );
  return [useMemo(() => marksIn(stored), [stored]), setViewed];
}
