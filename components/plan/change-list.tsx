"use client";

import clsx from "clsx";
import { Columns2, ListTree, Rows2 } from "lucide-react";
import dynamic from "next/dynamic";
import { type ReactNode, useMemo, useState } from "react";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { Empty } from "@/components/ui/page";
import { untilLoaded } from "@/components/ui/until-loaded";
import type { Trait } from "@/lib/plan/review/filters";
import { counted, grouped } from "@/lib/plan/review/wording";
import { CardList, isShort } from "./card-list";
import { ChangeCard } from "./change-card";
import { FilterBar, LeftOut } from "./filter-bar";
import { KeyHelp } from "./key-help";
import { MarkMatches } from "./marked-text";
import { Outline } from "./outline";
import { RestOfList } from "./rest-of-list";
import { matchStatus, SearchBox } from "./search-box";
import type { Listing, Source } from "./source";
import { setParams } from "./url-state";
import { useKeptPlace } from "./use-kept-place";
import { useKeys } from "./use-keys";
import type { Review } from "./use-review";
import { type Matches, matchesOf, useReviewKeys } from "./use-review-keys";
import { useSearch } from "./use-search";
import { useStored } from "./use-stored";
import type { Toast } from "./use-toast";

const LongCardList = dynamic(async () => (await untilLoaded(() => import("./long-card-list"))).LongCardList);

interface ChangeListProps extends Listing {
  review: Review;
  toast: Toast;
  /** Shown beside the changes, in place of the outline. */
  beside?: ReactNode;
}

/** The toolbar, the outline and the cards. */
export function ChangeList({ source, opening, excerpts, review, toast, beside }: ChangeListProps): ReactNode {
  const { filters, search, viewed, list, shown, cards, rest, navigation, actions } = review;
  const { counts } = opening;
  // By the plan and not by what the filters leave, or the cards would be made anew at a search.
  const Cards = isShort(opening) ? CardList : LongCardList;
  const first = useMemo(() => new Map(excerpts), [excerpts]);
  const [layout, setLayout] = useStored("layout");
  const [outlineOpen, setOutlineOpen] = useState(false);
  const split = layout === "split";
  const toggleSplit = (): void => setLayout((old) => (old === "split" ? "" : "split"));
  const matches = matchesOf(review);
  useReviewKeys(review, toast, source);
  useKeptPlace(review);
  useKeys({ s: toggleSplit });

  const comparing = source.against !== undefined;
  const traits: Trait[] = comparing ? ["data", "access"] : ["data", "access", "since", "unviewed"];
  const viewedCount = useMemo(() => list.all?.filter(({ mark }) => viewed.has(mark)).length ?? 0, [list.all, viewed]);
  const Layout = split ? Rows2 : Columns2;
  const stuck = shown && shown.length < counts.all ? "[--stuck:4.875rem]" : "[--stuck:2.75rem]";
  return (
    <section aria-label="Changes" className={stuck}>
      <h2 className="sr-only">Changes</h2>
      <FilterBar counts={counts} filters={filters} traits={traits} unviewed={counts.all - viewedCount} />
      <div className="sticky top-0 z-20 -mx-1 bg-page px-1 [overflow-anchor:none]">
        <div className="flex h-11 items-center gap-1">
          <SearchBox
            query={filters.query}
            status={searchStatus(review, matches)}
            busy={search.busy}
            canStep={matches.places.length > 0}
            onStep={matches.step}
          />
          {!comparing && (
            <span className="px-1 text-xs whitespace-nowrap text-muted tabular-nums max-sm:hidden">
              {grouped(viewedCount)} of {grouped(counts.all)} viewed
            </span>
          )}
          <Button
            size="small"
            variant="quiet"
            aria-label="Outline"
            aria-expanded={outlineOpen}
            className="lg:hidden"
            onClick={() => setOutlineOpen(!outlineOpen)}
          >
            <ListTree aria-hidden className="size-4" />
          </Button>
          <Button size="small" variant="quiet" onClick={toggleSplit}>
            <Layout aria-hidden className="size-4" />
            <span className="max-sm:sr-only">{split ? "Unified" : "Side by side"}</span>
          </Button>
          <KeyHelp comparing={comparing} />
        </div>
        {shown && <LeftOut counts={counts} shown={shown} />}
      </div>
      <div
        className={clsx(
          "grid min-h-[50vh] grid-cols-1 content-start items-start gap-x-4 pt-0.5",
          beside
            ? "lg:grid-cols-[minmax(0,2fr)_minmax(0,3fr)]"
            : "lg:grid-cols-[clamp(16rem,22vw,24rem)_minmax(0,1fr)]",
        )}
      >
        {beside}
        <div className={clsx("contents", beside && "lg:hidden")} onClick={() => setOutlineOpen(false)}>
          <Outline
            cards={cards}
            rest={rest}
            onNearEnd={review.need}
            current={navigation.current}
            isViewed={review.isViewed}
            className={clsx(
              "sticky top-(--stuck) lg:max-h-[calc(100vh-var(--stuck)-1rem)]",
              "max-lg:z-20 max-lg:mb-2 max-lg:max-h-[50vh] max-lg:rounded-lg max-lg:border max-lg:bg-surface max-lg:p-1 max-lg:shadow-lg",
              !outlineOpen && "max-lg:hidden",
            )}
          />
        </div>
        <div>
          {search.error && (
            <Notice tone="danger" role="alert" title="The search failed, so it filters nothing" className="mb-2.5">
              {search.error.message}
            </Notice>
          )}
          {list.error && cards.length > 0 && (
            <div className="sticky top-(--stuck) z-20 bg-page">
              <RestOfList count={counts.all - cards.length} list={list} />
            </div>
          )}
          {shown?.length === 0 && (
            <Empty title="Nothing matches">
              Change the filters or the search, or show all.{" "}
              {!comparing && search.hits?.size === 0 && <InRawText source={source} query={filters.query} />}
            </Empty>
          )}
          <MarkMatches query={filters.query}>
            <Cards
              cards={cards}
              pinned={navigation.jump?.anchor}
              rest={rest.cards}
              standIn={
                rest.changes > 0 && !(list.error && cards.length > 0) && <RestOfList count={rest.changes} list={list} />
              }
              onNearEnd={review.need}
            >
              {(card) => {
                const { anchor } = card.entry;
                return (
                  <ChangeCard
                    source={source}
                    card={card}
                    first={first.get(anchor)}
                    open={review.isOpen(card)}
                    viewed={review.isViewed(card)}
                    current={anchor === navigation.current}
                    jump={navigation.jump?.anchor === anchor ? navigation.jump : undefined}
                    unfolded={navigation.unfolded.get(anchor)}
                    matches={search.hits?.get(anchor)?.lines}
                    split={split}
                    actions={actions}
                    onUnfold={navigation.unfold}
                  />
                );
              }}
            </Cards>
          </MarkMatches>
        </div>
      </div>
    </section>
  );
}

/** The text has lines that no change does: headings, warnings, and the tool's own words. */
function InRawText({ source, query }: { source: Source; query: string }): ReactNode {
  const { hits, busy } = useSearch(source, query, "text");
  const [hit] = busy ? [] : (hits?.values() ?? []);
  return (
    hit && (
      <button type="button" className="link" onClick={() => setParams({ view: "text" })}>
        The raw text has {counted(hit.count, "match", "matches")}
      </button>
    )
  );
}

function searchStatus({ search, shown }: Review, { places, at }: Matches): string {
  if (search.busy) return search.progress;
  if (!search.hits || !shown) return "";
  const total = shown.reduce((sum, { anchor }) => sum + (search.hits?.get(anchor)?.count ?? 0), 0);
  return matchStatus(total, places.length, at);
}
