import { useEffect, useSyncExternalStore } from "react";
import type { Person } from "@/lib/user";
import { inTab } from "./stored";

const KEPT = "countersign:kept:";
const FIELDS = "textarea, [role=dialog] input:not([type=checkbox], [type=radio])";

const NOBODY: Person = { username: "", name: "" };
let reader = NOBODY;

/** What someone types is kept under their name, since the next to sign in here may be another. */
export function setReader(person: Person): void {
  reader = person;
  marksChanged();
}

export function useReader(): Person {
  return useSyncExternalStore(
    inTab.subscribe,
    () => reader,
    () => NOBODY,
  );
}

const keyOf = ({ username }: Person, name: string): string => `${KEPT}${JSON.stringify(username)}:${name}`;

function useKeptAs<T>(name: string, select: (value: string) => T): T {
  const key = keyOf(useReader(), name);
  return useSyncExternalStore(
    inTab.subscribe,
    () => select(inTab.read(key)),
    () => select(""),
  );
}

/** A form's choices, as JSON, which the tab keeps. Undefined at first. */
export function useKept<T>(name: string): [T | undefined, (value: T | undefined) => void] {
  const kept = useKeptAs(name, String);
  return [
    kept === "" ? undefined : (JSON.parse(kept) as T),
    (value) => inTab.write(keyOf(reader, name), JSON.stringify(value) ?? ""),
  ];
}

export interface KeptDraft {
  text: string;
  /** Names the request that sends it, so that a repeat acts once. */
  id: string;
  /** What it is, for where its form is not in sight. */
  label: string;
  /** The page that it was typed on. */
  path: string;
}

export interface Draft extends Pick<KeptDraft, "text" | "id"> {
  key: string;
  set(text: string): void;
  clear(): void;
  /** The text stays, to be sent as another request. */
  renew(): void;
}

/** What the page says of each draft, by its key: that its field is on the screen, or what became of its form. */
export const marks = { shown: new Set<string>(), notes: new Map<string, string>() };

/** An empty write stores nothing, and wakes whoever reads the marks. */
export const marksChanged = (): void => inTab.write(KEPT, "");

const newId = (): string => crypto.getRandomValues(new Uint32Array(3)).join("-");

/** Text that is typed and not sent. `note` says why it can't be sent any more. */
export function useDraft(name: string, label: string, note: string | null = null): Draft {
  const key = keyOf(useReader(), `draft:${name}`);
  const [kept, keep] = useKept<KeptDraft>(`draft:${name}`);
  useEffect(() => {
    if (note === null) return;
    marks.notes.set(key, note);
    marksChanged();
    return () => {
      marks.notes.delete(key);
      marksChanged();
    };
  }, [key, note]);
  return {
    ...{ key, text: kept?.text ?? "", id: kept?.id ?? "" },
    set: (text) => keep(text === "" ? undefined : { text, id: kept?.id ?? newId(), label, path: location.pathname }),
    // A late answer must leave alone what has been typed since.
    clear: () => void (inTab.read(key).includes(`"id":"${kept?.id}"`) && keep(undefined)),
    renew: () => keep(kept && { ...kept, id: newId() }),
  };
}

/** For whatever opens a form: it renders again only when the answer changes. */
export function useHasDraft(name: string): boolean {
  return useKeptAs(`draft:${name}`, Boolean);
}

export function draftKeysOf(person: Person): string[] {
  return inTab.keys(keyOf(person, "draft:"));
}

export function forgetDrafts(): void {
  for (const key of inTab.keys(KEPT)) inTab.write(key, "");
}

/** Whether loading another page would take someone's words from under their hands, or lose them. */
export function hasDraft(): boolean {
  const fields = [...document.querySelectorAll<HTMLInputElement>(FIELDS)];
  return inTab.hasUnstored() || fields.some(({ value }) => value !== "");
}
