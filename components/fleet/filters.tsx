"use client";

import { Search } from "lucide-react";
import { usePathname, useRouter, useSearchParams } from "next/navigation";
import { type ReactNode, useCallback, useEffect, useLayoutEffect, useRef, useTransition } from "react";
import type { Choice } from "./choices";

const TYPING_PAUSE_MS = 150;
const PRESS_MS = 1000;

function fieldsOf(form: HTMLFormElement | null): HTMLInputElement[] {
  return [...(form?.querySelectorAll<HTMLInputElement>("[name]") ?? [])];
}

/** A value that no row has any more still filters, so it must still show. */
function withChosen(options: Choice["options"], chosen: string | null): Choice["options"] {
  return !chosen || options.some(([value]) => value === chosen) ? options : [...options, [chosen, chosen]];
}

/** The filters live in the URL, so that a view can be shared. */
export function Filters({
  choices,
  placeholder = "Search by name",
}: {
  choices: Choice[];
  placeholder?: string;
}): ReactNode {
  const path = usePathname();
  const router = useRouter();
  const params = useSearchParams();
  const form = useRef<HTMLFormElement>(null);
  const hasStarted = useRef(false);
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);

  const [isLoading, startLoading] = useTransition();

  const apply = useCallback((): void => {
    clearTimeout(timer.current);
    timer.current = undefined;
    const given = fieldsOf(form.current).flatMap(({ name, value }) => (value ? [[name, value]] : []));
    const href = given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
    startLoading(() => router.replace(href, { scroll: false }));
  }, [router, path]);
  const applyAfter = useCallback(
    (pauseMs: number): void => {
      clearTimeout(timer.current);
      timer.current = setTimeout(apply, pauseMs);
    },
    [apply],
  );

  // The fields are ahead of the URL only while what was entered is on its way. At all other times they follow it.
  const query = params.toString();
  useLayoutEffect(() => {
    const wanted = (name: string): string => new URLSearchParams(query).get(name) ?? "";
    const differing = fieldsOf(form.current).filter(({ name, value }) => value !== wanted(name));
    // They may have been used before the script ran.
    if (!hasStarted.current && differing.some(({ value }) => value !== "")) applyAfter(0);
    else if (!isLoading && timer.current === undefined) for (const field of differing) field.value = wanted(field.name);
    hasStarted.current = true;
  }, [query, isLoading, applyAfter]);

  useEffect(() => {
    const listening = new AbortController();
    const whileTyping = (type: string, act: () => void): void =>
      addEventListener(type, () => timer.current !== undefined && act(), { capture: true, signal: listening.signal });
    const forget = (): void => {
      clearTimeout(timer.current);
      timer.current = undefined;
    };
    // Rows must not move under a pressed button, and the later of two navigations wins: that must be the link's.
    whileTyping("pointerdown", () => applyAfter(PRESS_MS));
    whileTyping("click", apply);
    whileTyping("popstate", () => {
      forget();
      const given = new URLSearchParams(location.search);
      for (const field of fieldsOf(form.current)) field.value = given.get(field.name) ?? "";
    });
    return () => {
      forget();
      listening.abort();
    };
  }, [apply, applyAfter]);

  return (
    <form
      ref={form}
      role="search"
      autoComplete="off"
      className="grid grid-cols-2 gap-2 md:flex md:flex-wrap"
      onChange={({ target }) => (target instanceof HTMLInputElement ? applyAfter(TYPING_PAUSE_MS) : apply())}
      onSubmit={(event) => {
        event.preventDefault();
        apply();
      }}
    >
      <div className="relative col-span-2 min-w-40 flex-1">
        <Search aria-hidden className="absolute top-2.5 left-2.5 size-4 text-muted" />
        <input
          type="search"
          name="q"
          aria-label="Search stacks"
          placeholder={placeholder}
          autoComplete="off"
          maxLength={200}
          defaultValue={params.get("q") ?? ""}
          className="field w-full pl-8"
        />
      </div>
      {choices.map(({ name, label, all, options }) => (
        <select
          key={name}
          name={name}
          aria-label={label}
          defaultValue={params.get(name) ?? ""}
          className="field min-w-0 md:max-w-[9.25rem]"
        >
          <option value="">{all}</option>
          {withChosen(options, params.get(name)).map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      ))}
    </form>
  );
}
