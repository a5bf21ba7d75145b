"use client";

import { Search } from "lucide-react";
import { type ComponentType, type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import type { PaletteProps } from "./palette";

const isShortcut = (event: KeyboardEvent): boolean =>
  (event.ctrlKey || event.metaKey) && !event.altKey && !event.shiftKey && event.key?.toLowerCase() === "k";

/** Opens the command palette, whose code is loaded at its first use. */
export function PaletteButton(): ReactNode {
  const [loaded, setLoaded] = useState<{ Palette: ComponentType<PaletteProps> }>();
  const [isOpen, setOpen] = useState(false);
  const [hasFailed, setFailed] = useState(false);
  const opener = useRef<Element>(null);
  // What is typed before the field exists. Without this, it would be lost, or taken for the page's shortcuts.
  const early = useRef<string>(null);

  function open(): void {
    opener.current = document.activeElement;
    early.current = "";
    setOpen(true);
    setFailed(false);
    if (!loaded)
      import("./palette").then(
        ({ Palette }) => setLoaded({ Palette }),
        () => {
          close();
          setFailed(true);
        },
      );
  }

  function close(): void {
    early.current = null;
    setOpen(false);
  }

  const onKey = useEffectEvent((event: KeyboardEvent) => {
    if (isShortcut(event)) (isOpen ? close : open)();
    else if (early.current === null || event.ctrlKey || event.metaKey) return;
    else if (event.key === "Escape") close();
    else if (event.key === "Backspace") early.current = early.current.slice(0, -1);
    else if (event.key === "Enter") early.current += "\n";
    else if (event.key.length === 1) early.current += event.key;
    event.preventDefault();
    event.stopPropagation();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKey(event);
    addEventListener("keydown", listener, true);
    return () => removeEventListener("keydown", listener, true);
  }, []);

  return (
    <>
      <Button
        variant="quiet"
        size="small"
        aria-label="Go to anything"
        aria-keyshortcuts="Control+K Meta+K"
        title="Go to a stack, a resource or a page (Ctrl-K or ⌘K)"
        onClick={open}
      >
        <Search aria-hidden className="size-4" />
        <span aria-hidden className="max-lg:hidden">
          Go to
        </span>
        <kbd aria-hidden className="rounded border px-1 font-sans max-lg:hidden">
          Ctrl K
        </kbd>
      </Button>
      {hasFailed && (
        <Notice tone="danger" role="alert" className="fixed inset-x-4 top-24 z-40 mx-auto w-fit shadow-lg">
          <p>
            The search could not be loaded. Check your connection and try again, or reload the page.{" "}
            <button type="button" className="link" onClick={() => setFailed(false)}>
              Dismiss
            </button>
          </p>
        </Notice>
      )}
      {isOpen && loaded && (
        <loaded.Palette
          onClose={close}
          opener={opener}
          takeEarly={() => {
            const typed = early.current ?? "";
            early.current = null;
            return typed;
          }}
        />
      )}
    </>
  );
}
