import type { Card } from "@/lib/plan/review/cards";
import { hashOf, needsCare, type Target } from "@/lib/plan/review/entry";
import type { Span } from "@/lib/plan/review/row";
import { MAX_UNFOLDED } from "@/lib/plan/review/spans";
import { clearFilters } from "./filter-bar";
import type { Source } from "./source";
import { useKeys } from "./use-keys";
import { cardElement } from "./use-navigation";
import type { Review } from "./use-review";
import type { Toast } from "./use-toast";

export interface Matches {
  /** Those that can be stepped through, in the page's order. */
  places: Target[];
  /** Which of them the reader is at, or -1. */
  at: number;
  step(by: 1 | -1): void;
}

export function matchesOf({ cards, search, navigation }: Review): Matches {
  const places = (search.hits ? cards : []).flatMap(({ entry: { anchor } }) =>
    (search.hits?.get(anchor)?.lines ?? []).map((line): Target => (line === 0 ? { anchor } : { anchor, line })),
  );
  const { jump } = navigation;
  const at = places.findIndex(({ anchor, line }) => anchor === jump?.anchor && line === jump.line);
  const step = (by: 1 | -1): void => {
    const place = places.at(at < 0 ? Math.min(0, by) : (at + by) % places.length);
    if (place) navigation.go(place);
  };
  return { places, at, step };
}

/** These act on one card, or on none, so the opening of a long list is enough for them. */
const WITHOUT_LIST = "koeytx";

export function useReviewKeys(review: Review, toast: Toast, source: Source): void {
  const { list, cards, rest, navigation, hasWaitingSteps, later } = review;
  const hasNext = rest.changes === 0 || navigation.current !== cards.at(-1)?.entry.anchor;
  const canAct = (key: string): boolean =>
    list.all !== null || (cards.length > 0 && (WITHOUT_LIST.includes(key) || (key === "j" && hasNext)));
  const keys = Object.entries(keysOf(review, toast, source)).map(([key, act]): [string, () => void] => [
    key,
    // Keys that wait keep their order. While the list can't be had, those that can do without it still work.
    canAct(key) && (!hasWaitingSteps || list.error) ? act : () => later((then) => keysOf(then, toast, source)[key]?.()),
  ]);
  useKeys(Object.fromEntries(keys));
}

function keysOf(review: Review, toast: Toast, source: Source): Record<string, () => void> {
  const { cards, navigation, actions } = review;
  const index = cards.findIndex((card) => card.entry.anchor === navigation.current);
  const goTo = (card: Card | undefined): void => card && navigation.go({ anchor: card.entry.anchor });
  const onCurrent = (act: (card: Card) => void) => (): void => (cards[index] ? act(cards[index]) : goTo(cards[0]));
  const onwards = [...cards.slice(index + 1), ...cards.slice(0, index + 1)];

  return {
    j: () => goTo(cards[index + 1]),
    k: () => goTo(cards[Math.max(0, index - 1)]),
    d: () => {
      const next = onwards.find((card) => needsCare(card.entry));
      if (next) goTo(next);
      else toast.say("None of the changes shown destroys anything or touches access");
    },
    o: onCurrent((card) => actions.setOpen(card, !review.isOpen(card))),
    e: onCurrent(({ entry: { anchor } }) => {
      const from = Number(cardElement(anchor)?.querySelector<HTMLElement>("[data-gap]")?.dataset.gap ?? 1);
      navigation.setOpen(anchor, true);
      navigation.unfold(anchor, [[from, from + MAX_UNFOLDED] satisfies Span]);
    }),
    u: onCurrent(actions.separate),
    v: onCurrent((card) => {
      if (!actions.setViewed) return;
      const viewed = !review.isViewed(card);
      actions.setViewed(card, viewed);
      if (viewed) goTo(onwards.find((other) => other !== card && !review.isViewed(other)));
    }),
    y: onCurrent(({ entry: { anchor } }) => {
      const line = navigation.jump?.anchor === anchor ? navigation.jump.line : undefined;
      // A change's page shows a plan too, but not for good.
      const path = source.against === undefined ? `/plans/${source.planId}` : location.pathname;
      void toast.copy("the link", Promise.resolve(location.origin + path + hashOf({ anchor, line })));
    }),
    t: onCurrent(({ entry }) => cardElement(entry.anchor)?.querySelector<HTMLElement>("[data-comment]")?.click()),
    n: () => matchesOf(review).step(1),
    p: () => matchesOf(review).step(-1),
    x: clearFilters,
  };
}
