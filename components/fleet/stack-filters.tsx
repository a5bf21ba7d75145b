"use client";

import { Search } from "lucide-react";
import { useRouter, useSearchParams } from "next/navigation";
import { type ReactNode, useCallback, useEffect, useRef } from "react";
import { MODE_LABELS, PHASE_LOOKS } from "@/components/stack/phase-badge";
import { MODES, PHASES } from "@/lib/stack/stack";

const TYPING_PAUSE_MS = 150;

function fieldsOf(form: HTMLFormElement | null): HTMLInputElement[] {
  return [...(form?.querySelectorAll<HTMLInputElement>("[name]") ?? [])];
}

/** The filters live in the URL, so that a view can be shared. */
export function StackFilters({ clusters, namespaces }: { clusters: string[]; namespaces: string[] }): ReactNode {
  const router = useRouter();
  const params = useSearchParams();
  const form = useRef<HTMLFormElement>(null);
  const hasStarted = useRef(false);
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);

  const apply = useCallback(
    (pauseMs: number): void => {
      clearTimeout(timer.current);
      timer.current = setTimeout(() => {
        const given = fieldsOf(form.current).flatMap(({ name, value }) => (value ? [[name, value]] : []));
        router.replace(given.length > 0 ? `/stacks?${new URLSearchParams(given)}` : "/stacks", { scroll: false });
      }, pauseMs);
    },
    [router],
  );

  const query = params.toString();
  useEffect(() => {
    const wanted = (name: string): string => new URLSearchParams(query).get(name) ?? "";
    const differing = fieldsOf(form.current).filter(({ name, value }) => value !== wanted(name));
    // At first the fields are ahead of the URL, if they were used before the script ran. Later it is the URL that
    // moves, by links and by Back, and only the field with the focus is ahead.
    if (!hasStarted.current && differing.some(({ value }) => value !== "")) apply(0);
    else for (const field of differing) if (field !== document.activeElement) field.value = wanted(field.name);
    hasStarted.current = true;
  }, [query, apply]);
  useEffect(() => () => clearTimeout(timer.current), []);

  const choices: [name: string, all: string, options: [value: string, label: string][]][] = [
    ["cluster", "All clusters", clusters.map((name) => [name, name])],
    ["namespace", "All namespaces", namespaces.map((name) => [name, name])],
    ["phase", "Any state", PHASES.map((phase) => [phase, PHASE_LOOKS[phase].label])],
    ["mode", "Any mode", MODES.map((mode) => [mode, MODE_LABELS[mode]])],
  ];
  return (
    <form
      ref={form}
      role="search"
      className="grid grid-cols-2 gap-2 md:flex"
      onChange={({ target }) => apply(target instanceof HTMLInputElement ? TYPING_PAUSE_MS : 0)}
      onSubmit={(event) => {
        event.preventDefault();
        apply(0);
      }}
    >
      <div className="relative col-span-2 flex-1">
        <Search aria-hidden className="absolute top-2.5 left-2.5 size-4 text-muted" />
        <input
          type="search"
          name="q"
          aria-label="Search stacks"
          placeholder="Search by name or path"
          autoComplete="off"
          maxLength={200}
          defaultValue={params.get("q") ?? ""}
          className="field w-full pl-8"
        />
      </div>
      {choices.map(([name, all, options]) => (
        <select
          key={name}
          name={name}
          aria-label={name === "phase" ? "State" : name}
          defaultValue={params.get(name) ?? ""}
          className="field min-w-0"
        >
          <option value="">{all}</option>
          {options.map(([value, label]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
      ))}
    </form>
  );
}
