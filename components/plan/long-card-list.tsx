"use client";

import { defaultRangeExtractor, type Range, useWindowVirtualizer } from "@tanstack/react-virtual";
import { Fragment, type ReactNode, useCallback, useEffect, useRef, useState } from "react";
import { type CardListProps, fitsWhole } from "./card-list";
import { bodyHeight } from "./change-body";

const HEAD_HEIGHT = 50;
/** The rest of a list is asked for this many cards ahead. */
const AHEAD = 20;

/** Has only the cards near the screen in the page. */
export function LongCardList({ cards, pinned, rest, standIn, onNearEnd, children }: CardListProps): ReactNode {
  const list = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  useEffect(() => {
    const observer = new ResizeObserver(() => setTop((list.current?.getBoundingClientRect().top ?? 0) + scrollY));
    observer.observe(document.body);
    return () => observer.disconnect();
  }, []);

  const rangeExtractor = useCallback(
    (range: Range): number[] => {
      if (fitsWhole(cards)) return [...cards.keys()];
      const pin = cards.findIndex((card) => card.entry.anchor === pinned);
      return [...new Set([...defaultRangeExtractor(range), ...(pin < 0 ? [] : [pin])])].sort((a, b) => a - b);
    },
    [cards, pinned],
  );
  const virtualizer = useWindowVirtualizer({
    count: cards.length,
    getItemKey: useCallback((index: number) => cards[index]?.entry.anchor ?? index, [cards]),
    estimateSize: (index) => HEAD_HEIGHT + (cards[index] ? bodyHeight(cards[index].entry) : 0),
    initialRect: { width: 0, height: 600 },
    initialOffset: 0,
    scrollMargin: top,
    overscan: 2,
    useFlushSync: false,
    rangeExtractor,
  });
  useEffect(() => {
    // Cards are laid out in the flow, so a browser that anchors its scrolling already keeps the reader's place.
    const anchors = CSS.supports("overflow-anchor", "auto");
    Object.assign(virtualizer, {
      shouldAdjustScrollPositionOnItemSizeChange: (item: { end: number }) => !anchors && item.end <= scrollY,
    });
  }, [virtualizer]);

  const items = virtualizer.getVirtualItems();
  const isNearEnd = rest > 0 && (items.at(-1)?.index ?? 0) >= cards.length - AHEAD;
  useEffect(() => {
    if (isNearEnd) onNearEnd();
  }, [isNearEnd, onNearEnd]);
  // The page has about its full height from the start, so that the scrollbar and the End key mean what they say.
  const restHeight = rest > 0 ? Math.round((rest * virtualizer.getTotalSize()) / cards.length) : undefined;
  return (
    <div ref={list}>
      {items.map((item, index) => {
        const card = cards[item.index];
        return (
          <Fragment key={item.key}>
            <Spacer height={item.start - (items[index - 1]?.end ?? top)} />
            <div ref={virtualizer.measureElement} data-index={item.index} className="pb-2.5">
              {card && children(card)}
            </div>
          </Fragment>
        );
      })}
      <Spacer height={virtualizer.getTotalSize() + top - (items.at(-1)?.end ?? top)} />
      {standIn && (
        <div style={{ minHeight: restHeight, overflowAnchor: "none" }}>
          <div className="sticky top-(--stuck)">{standIn}</div>
        </div>
      )}
    </div>
  );
}

function Spacer({ height }: { height: number }): ReactNode {
  return height > 0 && <div style={{ height, overflowAnchor: "none" }} />;
}
