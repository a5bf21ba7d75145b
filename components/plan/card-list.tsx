import type { ReactNode } from "react";
import { type Card, changesIn } from "@/lib/plan/review/cards";
import type { Opening } from "@/lib/plan/review/opening";

/** Up to this many lines, every card is in the page, for the browser's own find and for printing. */
const WHOLE_LINES = 1500;
const WHOLE_CARDS = 40;

export interface CardListProps {
  cards: Card[];
  /** The anchor of a card that stays in the page wherever it is, since it has or is about to get the focus. */
  pinned: string | undefined;
  /** How many cards follow that are not here yet, what stands for them, and what asks for them. */
  rest: number;
  standIn: ReactNode;
  onNearEnd(): void;
  children(card: Card): ReactNode;
}

export function fitsWhole(cards: Card[]): boolean {
  return cards.length <= WHOLE_CARDS && cards.reduce((sum, { entry }) => sum + entry.size, 0) <= WHOLE_LINES;
}

/** Whether the list fits whole even if a filter takes its groups apart. */
export function isShort({ counts, cards }: Opening): boolean {
  return counts.all <= WHOLE_CARDS && fitsWhole(cards.flatMap((card) => Array<Card>(changesIn([card])).fill(card)));
}

export function CardList({ cards, standIn, children }: CardListProps): ReactNode {
  return (
    <div>
      {cards.map((card) => (
        <div key={card.entry.anchor} className="pb-2.5">
          {children(card)}
        </div>
      ))}
      {standIn}
    </div>
  );
}
