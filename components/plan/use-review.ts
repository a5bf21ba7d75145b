import { useSearchParams } from "next/navigation";
import { useMemo, useState } from "react";
import { arrange, type Card, foldKey } from "@/lib/plan/review/cards";
import type { Entry, Target } from "@/lib/plan/review/entry";
import { type Filters, passes, readFilters } from "@/lib/plan/review/filters";
import type { CardActions } from "./change-card";
import { clearFilters } from "./filter-bar";
import type { Source } from "./source";
import { cardElement, type Jump, type Navigation, useNavigation } from "./use-navigation";
import { type Search, useSearch } from "./use-search";
import { useViewed } from "./use-viewed";

export interface Review {
  filters: Filters;
  search: Search;
  viewed: ReadonlySet<string>;
  /** The entries that pass the filters, and their cards. */
  shown: Entry[];
  cards: Card[];
  navigation: Navigation;
  actions: CardActions;
  isViewed(card: Card): boolean;
  isOpen(card: Card): boolean;
  /** Goes to the first target that exists, through any filter or fold in the way. False if none does. */
  follow(targets: Target[], inPlace: boolean): boolean;
}

const NOTHING: ReadonlySet<string> = new Set();

/** The state of a list of changes under review. With no `viewedScope`, nothing can be marked viewed. */
export function useReview(source: Source, entries: Entry[], viewedScope: string | undefined): Review {
  const query = useSearchParams().toString();
  const filters = useMemo(() => readFilters(new URLSearchParams(query)), [query]);
  const search = useSearch(source, filters.query);
  const [viewed, setViewed] = useViewed(viewedScope ?? "");
  const [separated, setSeparated] = useState(NOTHING);
  const navigation = useNavigation();
  const { go, setCurrent, setOpen, opened } = navigation;

  const { hits } = search;
  const filtering = filters.only.includes("unviewed") ? viewed : NOTHING;
  const shown = useMemo(
    () => entries.filter((entry) => passes(entry, filters, filtering) && (!hits || hits.has(entry.anchor))),
    [entries, filters, filtering, hits],
  );
  const cards = useMemo(() => arrange(shown, separated), [shown, separated]);

  const actions = useMemo((): CardActions => {
    // Collapsing a long card from its sticky head would leave the reader somewhere further down.
    const keepInView = ({ anchor }: Entry): void => {
      if ((cardElement(anchor)?.getBoundingClientRect().top ?? 0) < 0) go({ anchor });
    };
    return {
      focus: ({ entry }) => setCurrent(entry.anchor),
      separate: ({ entry }) => {
        setSeparated((old) => new Set(old).add(foldKey(entry)));
        go({ anchor: entry.anchor });
      },
      setOpen: ({ entry }, open) => {
        setOpen(entry.anchor, open);
        keepInView(entry);
      },
      ...(viewedScope !== undefined && {
        setViewed: ({ entry, members }: Card, value: boolean) => {
          setViewed(members, value);
          setOpen(entry.anchor, undefined);
          keepInView(entry);
        },
      }),
    };
  }, [go, setCurrent, setOpen, setViewed, viewedScope]);

  const isViewed = (card: Card): boolean => card.members.every((member) => viewed.has(member.mark));
  const isOpen = (card: Card): boolean => opened.get(card.entry.anchor) ?? (hits !== null || !isViewed(card));

  function follow(targets: Target[], inPlace: boolean): boolean {
    for (const target of targets) {
      const entry = entries.find(({ anchor }) => anchor === target.anchor);
      if (!entry) continue;
      const hidden = !shown.includes(entry);
      if (hidden) clearFilters();
      const leads = (hidden ? arrange(entries, separated) : cards).some((card) => card.entry === entry);
      if (!leads) setSeparated((old) => new Set(old).add(foldKey(entry)));
      setOpen(entry.anchor, true);
      go({ ...target, inPlace } satisfies Jump);
      return true;
    }
    return false;
  }

  return { filters, search, viewed, shown, cards, navigation, actions, isViewed, isOpen, follow };
}
