"use client";

import { createContext, type ReactNode, useContext } from "react";
import { useKept } from "@/components/ui/drafts";
import { useIsReady } from "@/components/ui/when-ready";
import type { Candidate } from "@/lib/review/alike-plans";

/** A plan as it was when it was ticked: if its code or spec changes after that, the server refuses it. */
export interface Choice extends Pick<Candidate, "id" | "stack" | "revision" | "spec"> {
  /** The verdict on a plan that destroys. */
  destroys: string | null;
  unparsedLines: number;
}

interface Selection {
  chosen: Choice[];
  choose(choices: Choice[], isChosen: boolean): void;
}

const TICKS_KEPT = 1000;

const Chosen = createContext<Selection>({ chosen: [], choose: () => undefined });

export const useSelection = (): Selection => useContext(Chosen);

/** `offered` are the plans on the page that can be chosen. The tab keeps the ticks, for whoever reads a plan and comes back. */
export function SelectionProvider({ offered, children }: { offered: string[]; children: ReactNode }): ReactNode {
  const [ticked = [], setTicked] = useKept<Choice[]>("approve-many");
  const choose: Selection["choose"] = (choices, isChosen) =>
    setTicked([
      ...ticked.filter(({ id }) => !choices.some((choice) => choice.id === id)).slice(-TICKS_KEPT),
      ...(isChosen ? choices : []),
    ]);
  return <Chosen value={{ chosen: ticked.filter(({ id }) => offered.includes(id)), choose }}>{children}</Chosen>;
}

export function Tick({ choices, label }: { choices: Choice[]; label: string }): ReactNode {
  const { chosen, choose } = useSelection();
  const isReady = useIsReady();
  const count = choices.filter(({ id }) => chosen.some((one) => one.id === id)).length;
  const isWhole = count > 0 && count === choices.length;
  return (
    <input
      type="checkbox"
      aria-label={label}
      className="size-4 shrink-0 accent-accent"
      checked={isWhole}
      disabled={choices.length === 0 || !isReady}
      ref={(input) => void (input && (input.indeterminate = count > 0 && !isWhole))}
      onChange={(event) => choose(choices, event.target.checked)}
    />
  );
}
