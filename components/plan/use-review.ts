import { useSearchParams } from "next/navigation";
import { useCallback, useEffect, useMemo, useRef, useState } from "react";
import { arrange, type Card, foldKey } from "@/lib/plan/review/cards";
import type { Entry, Target } from "@/lib/plan/review/entry";
import { type Filters, isNarrowed, passes, readFilters } from "@/lib/plan/review/filters";
import type { Opening } from "@/lib/plan/review/opening";
import type { CardActions } from "./change-card";
import { clearFilters } from "./filter-bar";
import type { Listing } from "./source";
import { type Entries, useEntries } from "./use-entries";
import { cardElement, type Navigation, useNavigation } from "./use-navigation";
import { type Search, useSearch } from "./use-search";
import { useViewed } from "./use-viewed";

type Step = (review: Review) => void;

export interface Review {
  filters: Filters;
  search: Search;
  viewed: ReadonlySet<string>;
  list: Entries;
  /** The entries that pass the filters. Null until the whole list is here. */
  shown: Entry[] | null;
  /** Of `shown`, and until then those of the opening. */
  cards: Card[];
  /** What `cards` still lacks. */
  rest: Opening["rest"];
  navigation: Navigation;
  actions: CardActions;
  isViewed(card: Card): boolean;
  isOpen(card: Card): boolean;
  hasWaitingSteps: boolean;
  /** Asks for the whole list. */
  need(): void;
  /** Takes a step once the whole list and the search's answer are here, after those that wait already. */
  later(step: Step): void;
  /** Goes to the first target that exists, through any filter, search or fold in the way. Then says whether one did. */
  follow(targets: Target[], inPlace: boolean, then: (isFound: boolean) => void): void;
  /** Goes to a place, unless a filter hides it. */
  returnTo(target: Target): void;
}

const NOTHING: ReadonlySet<string> = new Set();
const NO_REST: Opening["rest"] = { cards: 0, changes: 0, inLastGroup: 0 };

/**
 * The state of a list of changes under review. With no `viewedScope`, nothing can be marked viewed. A long list starts
 * as its opening, and whatever reaches beyond that asks for the rest and waits.
 */
export function useReview({ source, opening, entries: sent }: Listing, viewedScope: string | undefined): Review {
  const query = useSearchParams().toString();
  const filters = useMemo(() => readFilters(new URLSearchParams(query)), [query]);
  const found = useSearch(source, filters.query);
  const [marks, setViewed] = useViewed(viewedScope ?? "");
  const [separated, setSeparated] = useState(NOTHING);
  const navigation = useNavigation();
  const { go, setCurrent, setOpen, opened } = navigation;

  const [isAsked, setAsked] = useState(false);
  const need = useCallback(() => setAsked(true), []);
  const list = useEntries(source, sent, isAsked || marks.size > 0 || isNarrowed(filters) || filters.query !== "");
  const entries = list.all;
  // The opening's marks are not the reader's own: on a guarded plan they leave secrets out.
  const viewed = entries ? marks : NOTHING;
  const search = entries ? found : { ...found, hits: null, busy: filters.query !== "" && !list.error };

  const { hits } = search;
  const filtering = filters.only.includes("unviewed") ? viewed : NOTHING;
  const shown = useMemo(
    () => entries?.filter((entry) => passes(entry, filters, filtering) && (!hits || hits.has(entry.anchor))) ?? null,
    [entries, filters, filtering, hits],
  );
  const arranged = useMemo(() => shown && arrange(shown, separated), [shown, separated]);
  const cards = arranged ?? (isNarrowed(filters) ? [] : opening.cards);
  const rest = arranged ? NO_REST : isNarrowed(filters) ? { ...NO_REST, changes: opening.counts.all } : opening.rest;

  const [steps, setSteps] = useState<Step[]>([]);
  const later = useCallback((step: Step): void => {
    setAsked(true);
    setSteps((old) => [...old, step]);
  }, []);
  /** By anchor, the ticks that show while they wait for the list. */
  const [ticked, setTicked] = useState<ReadonlyMap<string, boolean>>(new Map());

  const isListed = entries !== null;
  const actions = useMemo((): CardActions => {
    // Collapsing a long card from its sticky head would leave the reader somewhere further down.
    const keepInView = ({ anchor }: Entry): void => {
      if ((cardElement(anchor)?.getBoundingClientRect().top ?? 0) < 0) go({ anchor });
    };
    const tickLater = ({ anchor }: Entry, value: boolean): void => {
      setTicked((old) => new Map(old).set(anchor, value));
      later((review) => {
        setViewed(review.cards.find(({ entry }) => entry.anchor === anchor)?.members ?? [], value);
        setTicked((old) => new Map([...old].filter(([other]) => other !== anchor)));
      });
    };
    return {
      need,
      focus: ({ entry }) => setCurrent(entry.anchor),
      separate: ({ entry }) => {
        need();
        setSeparated((old) => new Set(old).add(foldKey(entry)));
        go({ anchor: entry.anchor });
      },
      setOpen: ({ entry }, open) => {
        setOpen(entry.anchor, open);
        keepInView(entry);
      },
      ...(viewedScope !== undefined && {
        setViewed: ({ entry, members }: Card, value: boolean) => {
          if (isListed) setViewed(members, value);
          else tickLater(entry, value);
          setOpen(entry.anchor, undefined);
          keepInView(entry);
        },
      }),
    };
  }, [go, setCurrent, setOpen, setViewed, viewedScope, isListed, later, need]);

  const isViewed = ({ entry, members }: Card): boolean =>
    ticked.get(entry.anchor) ?? members.every((member) => viewed.has(member.mark));
  const isOpen = (card: Card): boolean => opened.get(card.entry.anchor) ?? (hits !== null || !isViewed(card));

  function reveal(entry: Entry, among: Card[], target: Target, inPlace: boolean): void {
    if (!among.some((card) => card.entry === entry)) setSeparated((old) => new Set(old).add(foldKey(entry)));
    setOpen(entry.anchor, true);
    go({ ...target, inPlace });
  }

  // What a search will hide is known only once it has answered.
  const isSettled = isListed && !search.busy;
  const follow: Review["follow"] = (targets, inPlace, then) => {
    const among = entries ?? cards.map(({ entry }) => entry);
    for (const target of search.busy ? [] : targets) {
      const entry = among.find(({ anchor }) => anchor === target.anchor);
      if (!entry) continue;
      const isHidden = shown !== null && !shown.includes(entry);
      if (isHidden) clearFilters();
      reveal(entry, isHidden ? arrange(among, separated) : cards, target, inPlace);
      return then(true);
    }
    if (isSettled) then(false);
    else later((review) => review.follow(targets, inPlace, then));
  };

  function returnTo(target: Target): void {
    const entry = shown?.find(({ anchor }) => anchor === target.anchor);
    if (entry) reveal(entry, cards, target, false);
  }

  const review: Review = {
    ...{ filters, search, viewed, list, shown, cards, rest, navigation, actions, isViewed, isOpen },
    ...{ need, later, follow, returnTo, hasWaitingSteps: steps.length > 0 },
  };
  // One step for each render, so that each sees what the last one did.
  const taken = useRef<Step>(undefined);
  // eslint-disable-next-line react-hooks/exhaustive-deps -- `taken` ends the chain
  useEffect(() => {
    const [step] = steps;
    if (!step || !isSettled || taken.current === step) return;
    taken.current = step;
    setSteps((old) => old.slice(1));
    step(review);
  });
  return review;
}
