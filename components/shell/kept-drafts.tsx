import { usePathname } from "next/navigation";
import { type ReactNode, useLayoutEffect, useSyncExternalStore } from "react";
import { createPortal } from "react-dom";
import { Button } from "@/components/ui/button";
import { CopyButton } from "@/components/ui/copy-button";
import { draftKeysOf, type KeptDraft, marks, setReader } from "@/components/ui/drafts";
import { inTab } from "@/components/ui/stored";
import { Prose } from "@/components/ui/visible-text";
import type { Person } from "@/lib/user";

type Unseen = KeptDraft & { key: string; note: string | undefined };

function unseenOn(path: string, person: Person): Unseen[] {
  return draftKeysOf(person)
    .filter((key) => !marks.shown.has(key))
    .map((key) => ({ ...(JSON.parse(inTab.read(key)) as KeptDraft), key, note: marks.notes.get(key) }))
    .filter((draft) => draft.path === path);
}

/** Has the tab keep what this person types, and shows what was typed on this page into a form that is closed or gone. */
export function KeptDrafts({ username, name }: Person): ReactNode {
  useLayoutEffect(() => setReader({ username, name }), [username, name]);
  const path = usePathname();
  const snapshot = useSyncExternalStore(
    inTab.subscribe,
    () => JSON.stringify(unseenOn(path, { username, name })),
    () => "[]",
  );
  const unseen = JSON.parse(snapshot) as Unseen[];
  if (unseen.length === 0) return null;
  return createPortal(
    <aside aria-label="Kept text" className="sticky bottom-16 z-30 m-3 w-fit max-w-[min(26rem,100vw-1.5rem)]">
      <details open className="rounded-lg border border-line-strong bg-surface px-3 py-2 shadow-lg">
        <summary className="cursor-pointer font-medium">What you typed is kept</summary>
        <ul className="flex max-h-[40vh] flex-col divide-y overflow-y-auto wrap-anywhere">
          {unseen.map(({ key, label, note, text }) => (
            <li key={key} className="flex flex-col gap-1.5 py-2">
              <p className="text-xs text-muted">
                <Prose text={`${label}. ${note ?? "Its form is closed, or no longer in sight."}`} />
              </p>
              <p dir="auto" className="whitespace-pre-wrap">
                <Prose text={text} />
              </p>
              <div className="flex gap-2">
                <CopyButton text={text} label="Copy the text" />
                <Button size="small" variant="quiet" onClick={() => inTab.write(key, "")}>
                  Discard
                </Button>
              </div>
            </li>
          ))}
        </ul>
      </details>
    </aside>,
    document.body,
  );
}
