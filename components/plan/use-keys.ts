import { useEffectEvent, useLayoutEffect } from "react";
import { useStored } from "./use-stored";

/** Single-key shortcuts get in the way of speech input, so they can be turned off. */
export function useKeysOff(): [boolean, (off: boolean) => void] {
  const [stored, write] = useStored("keys");
  return [stored === "off", (off) => write(() => (off ? "off" : ""))];
}

/** Keys without modifiers, anywhere but in a field or a dialog. */
export function useKeys(handlers: Record<string, () => void>): void {
  const [off] = useKeysOff();
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    // AltGr, with which many layouts type / and ?, reports itself as Ctrl and Alt.
    const modified = !event.getModifierState("AltGraph") && (event.ctrlKey || event.metaKey || event.altKey);
    const busy = event.target instanceof Element && event.target.closest(FIELDS);
    const handler = handlers[event.key];
    if (off || modified || busy || !handler || document.querySelector("[role=dialog]")) return;
    event.preventDefault();
    handler();
  });
  // From the moment that a view is drawn, or a quick key after a switch of views is lost.
  useLayoutEffect(() => {
    const listener = (event: KeyboardEvent): void => onKey(event);
    document.addEventListener("keydown", listener);
    return () => document.removeEventListener("keydown", listener);
  }, []);
}

const FIELDS = "input:not([type=checkbox]), textarea, select, [contenteditable]";
