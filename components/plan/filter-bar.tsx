"use client";

import clsx from "clsx";
import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { visible } from "@/components/ui/visible-text";
import { type Entry, isDestructive } from "@/lib/plan/review/entry";
import { filterParams, type Filters, NO_FILTERS, readFilters, type Trait } from "@/lib/plan/review/filters";
import type { Counts } from "@/lib/plan/review/opening";
import { ACTION_WORDS, ACTIONS, counted, grouped } from "@/lib/plan/review/wording";
import { ActionSign } from "./entry-badges";
import { setParams } from "./url-state";

const TRAIT_WORDS: Record<Trait, string> = {
  data: "Holds data",
  access: "Access",
  since: "Since you last looked",
  unviewed: "Not viewed",
};

/** Reads the URL itself, which a quick second click finds ahead of the page. */
function change(update: (filters: Filters) => Partial<Filters>): void {
  const filters = readFilters(new URLSearchParams(location.search));
  setParams(filterParams({ ...filters, ...update(filters) }), "");
}

export function clearFilters(): void {
  setParams(filterParams(NO_FILTERS));
}

function toggled<T>(values: T[], value: T): T[] {
  return values.includes(value) ? values.filter((other) => other !== value) : [...values, value];
}

interface FilterBarProps {
  counts: Counts;
  filters: Filters;
  traits: Trait[];
  unviewed: number;
}

export function FilterBar({ counts, filters, traits, unviewed }: FilterBarProps): ReactNode {
  const byType = new Map(counts.types);
  const types = [...new Set([...byType.keys(), filters.type])].filter((type) => type !== "").sort();
  return (
    <div role="group" aria-label="Filters" className="flex flex-wrap items-center gap-1.5">
      {ACTIONS.map((action) => (
        <Chip
          key={action}
          count={counts.actions[action] ?? 0}
          pressed={filters.actions.includes(action)}
          onClick={() => change(({ actions }) => ({ actions: toggled(actions, action) }))}
        >
          <ActionSign entry={{ section: "changes", action }} />
          {ACTION_WORDS[action].verb}
        </Chip>
      ))}
      {traits.map((trait) => (
        <Chip
          key={trait}
          count={trait === "unviewed" ? unviewed : (counts.traits[trait] ?? 0)}
          pressed={filters.only.includes(trait)}
          onClick={() => change(({ only }) => ({ only: toggled(only, trait) }))}
        >
          {TRAIT_WORDS[trait]}
        </Chip>
      ))}
      {(types.length > 1 || filters.type !== "") && (
        <select
          aria-label="Resource type"
          value={filters.type}
          onChange={({ target }) => change(() => ({ type: target.value }))}
          className="h-7 max-w-[min(14rem,100%)] rounded-full border bg-surface px-2 text-xs"
        >
          <option value="">All types</option>
          {types.map((type) => (
            <option key={type} value={type}>
              {`${visible(type)} (${byType.get(type) ?? 0})`}
            </option>
          ))}
        </select>
      )}
    </div>
  );
}

interface ChipProps {
  count: number;
  pressed: boolean;
  onClick(): void;
  children: ReactNode;
}

function Chip({ count, pressed, onClick, children }: ChipProps): ReactNode {
  if (count === 0 && !pressed) return null;
  return (
    <button
      type="button"
      aria-pressed={pressed}
      onClick={onClick}
      className={clsx(
        "inline-flex h-7 items-center gap-1.5 rounded-full border px-2.5 text-xs font-medium",
        pressed ? "border-accent bg-accent-soft" : "bg-surface hover:border-line-strong",
      )}
    >
      {children} <span className="font-normal text-muted tabular-nums">{grouped(count)}</span>
      {pressed && <Check aria-hidden className="size-3 text-accent" />}
    </button>
  );
}

/** What the filters and the search leave out. */
export function LeftOut({ counts, shown }: { counts: Counts; shown: Entry[] }): ReactNode {
  const hidden = counts.all - shown.length;
  if (hidden === 0) return null;
  const destructive = counts.destructive - shown.filter(isDestructive).length;
  return (
    <p data-left-out className="flex items-center justify-between gap-2 pb-1.5 text-xs">
      <span>
        Showing {grouped(shown.length)} of {grouped(counts.all)}. Filters hide {counted(hidden, "change")}
        {destructive > 0 && <strong className="font-semibold text-danger">, {grouped(destructive)} destructive</strong>}
        .
      </span>
      <Button size="small" onClick={clearFilters}>
        Show all
      </Button>
    </p>
  );
}
