"use client";

import clsx from "clsx";
import { type ReactNode, useState } from "react";
import { Badge } from "@/components/ui/badge";
import { VisibleText } from "@/components/ui/visible-text";
import { hashOf } from "@/lib/plan/review/entry";
import type { Gist, GistItem } from "@/lib/plan/review/row";
import { counted } from "@/lib/plan/review/wording";

const FIRST_ITEMS = 8;
const TITLES: Record<Gist["kind"], string> = {
  dashboard: "Dashboard panels",
  policy: "Permissions",
  yaml: "YAML keys",
};
const OPS: Record<GistItem["op"], { word: string; colour: string }> = {
  add: { word: "added", colour: "text-good" },
  remove: { word: "removed", colour: "text-danger" },
  change: { word: "changed", colour: "text-warn" },
  unsure: { word: "not sure", colour: "text-muted" },
};

/** A document's change in its own terms: panels, paths and capabilities, or keys. */
export function GistList({ anchor, gist }: { anchor: string; gist: Gist }): ReactNode {
  const [all, setAll] = useState(false);
  // A dashboard that comes or goes whole needs only its panels' names, which fit on a line or two.
  const inline = gist.kind === "dashboard" && gist.items.every(({ op, detail }) => !detail && op === gist.items[0]?.op);
  const items = all || gist.items.length <= FIRST_ITEMS + 1 ? gist.items : gist.items.slice(0, FIRST_ITEMS);
  const tally = Object.entries(OPS).flatMap(([op, { word }]) => {
    const count = gist.items.filter((item) => item.op === op).length;
    return count > 0 ? [`${count} ${word}`] : [];
  });
  return (
    <div data-gist={gist.kind} className="border-b px-3 py-2 text-xs wrap-anywhere">
      <p className="text-muted">
        <span className="font-semibold text-ink">{TITLES[gist.kind]}</span> in{" "}
        <code className="font-mono">
          <VisibleText text={gist.attribute} />
        </code>
        : {tally.join(", ")}
      </p>
      <ul className={clsx("mt-1 flex", inline ? "flex-wrap gap-1" : "flex-col gap-0.5")}>
        {items.map((item, index) =>
          inline ? (
            <li key={index} className="min-w-0 rounded bg-sunken px-1.5 leading-5">
              <Subject anchor={anchor} item={item} />
            </li>
          ) : (
            <Item key={index} anchor={anchor} item={item} mono={gist.kind !== "dashboard"} />
          ),
        )}
      </ul>
      {items.length < gist.items.length && (
        <button type="button" className="link mt-1" onClick={() => setAll(true)}>
          Show {counted(gist.items.length - items.length, "more", "more")}
        </button>
      )}
      {gist.caveat && <p className="mt-1 text-muted">{gist.caveat}</p>}
    </div>
  );
}

function Item({ anchor, item, mono }: { anchor: string; item: GistItem; mono: boolean }): ReactNode {
  const { op, gains = [], loses = [], detail } = item;
  return (
    <li className="flex items-baseline gap-2 leading-5">
      <span className={clsx("w-14 shrink-0 font-medium", OPS[op].colour)}>{OPS[op].word}</span>
      <span className="flex min-w-0 flex-wrap items-baseline gap-x-2 gap-y-0.5">
        <span className={mono ? "font-mono" : "font-medium"}>
          <Subject anchor={anchor} item={item} />
        </span>
        <Capabilities verb="gains" names={gains} />
        <Capabilities verb="loses" names={loses} />
        {detail && (
          <span className="text-muted">
            <VisibleText text={detail} />
          </span>
        )}
      </span>
    </li>
  );
}

function Subject({ anchor, item: { subject, line } }: { anchor: string; item: GistItem }): ReactNode {
  if (line === undefined) return <VisibleText text={subject} />;
  return (
    <a href={hashOf({ anchor, line })} className="hover:text-accent hover:underline">
      <VisibleText text={subject} />
    </a>
  );
}

function Capabilities({ verb, names }: { verb: "gains" | "loses"; names: string[] }): ReactNode {
  if (names.length === 0) return null;
  return (
    <span className="flex min-w-0 flex-wrap items-baseline gap-1">
      <span className="text-muted">{verb}</span>
      {names.map((name) => (
        <Badge
          key={name}
          tone={verb === "gains" ? "good" : "danger"}
          className="max-w-full py-0 font-mono whitespace-normal!"
        >
          <VisibleText text={name} />
        </Badge>
      ))}
    </span>
  );
}
