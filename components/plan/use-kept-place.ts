import { useEffect, useEffectEvent, useRef } from "react";
import type { Target } from "@/lib/plan/review/entry";
import type { Jump } from "./use-navigation";
import type { Review } from "./use-review";

/** When a search is cleared, the reader stays at what they went to among its matches, or else where they were before. */
export function useKeptPlace({ filters, navigation, returnTo }: Review): void {
  const { current, jump } = navigation;
  const isSearching = filters.query !== "";
  const start = useRef<{ place: Target | undefined; jump: Jump | undefined; hasMoved: boolean }>(undefined);

  const onChange = useEffectEvent(() => {
    const place =
      jump && jump.anchor === current ? { ...jump } : current === undefined ? undefined : { anchor: current };
    const before = start.current;
    start.current = isSearching ? { place, jump, hasMoved: false } : undefined;
    if (isSearching || !before) return;
    // A jump is the reader's own. The current card also changes when the matches push others out.
    const target = before.hasMoved ? place : jump === before.jump ? before.place : jump;
    if (target) returnTo(target);
  });
  useEffect(() => onChange(), [isSearching]);

  useEffect(() => {
    if (start.current && jump !== start.current.jump) start.current.hasMoved = false;
  }, [jump]);
  useEffect(() => {
    const listening = new AbortController();
    const note = ({ type, target }: Event): void => {
      const isInCard = target instanceof Element && target.closest("article") !== null;
      if (start.current && (type !== "pointerdown" || isInCard)) start.current.hasMoved = true;
    };
    for (const type of ["wheel", "touchmove", "pointerdown"])
      addEventListener(type, note, { passive: true, signal: listening.signal });
    return () => listening.abort();
  }, []);
}
