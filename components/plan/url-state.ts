import { useEffect, useEffectEvent } from "react";
import { type Target, targetsIn } from "@/lib/plan/review/entry";

/** Changes the query with no trip to the server. `useSearchParams` follows. An empty value drops its parameter. */
export function setParams(changes: Record<string, string>, hash: string = location.hash): void {
  const params = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(changes)) {
    if (value === "") params.delete(name);
    else params.set(name, value);
  }
  const query = params.toString().replaceAll("%2C", ",");
  history.replaceState(null, "", `${location.pathname}${query === "" ? "" : `?${query}`}${hash}`);
}

/**
 * Calls back with what the fragment names: when the page opens, when it changes, and when a link to it is clicked.
 * `onLine` says that the link was the line's own number.
 */
export function useFragment(onTargets: (targets: Target[], onLine: boolean) => void): void {
  const follow = useEffectEvent((onLine: boolean = false) => {
    const targets = targetsIn(location.hash);
    if (targets.length > 0) onTargets(targets, onLine);
  });
  useEffect(() => {
    const onHashChange = (): void => {
      // The router must hear of the new fragment, or its next refresh would put the old one back.
      setParams({});
      follow();
    };
    const onClick = (event: MouseEvent): void => {
      const link = event.target instanceof Element ? event.target.closest<HTMLAnchorElement>('a[href^="#"]') : null;
      if (!link?.closest("main") || event.metaKey || event.ctrlKey || event.shiftKey) return;
      event.preventDefault();
      setParams({}, link.hash);
      follow(link.closest(".line") !== null);
    };
    // The router takes over `history` in an effect of its own, which runs after this one.
    const opening = setTimeout(() => follow());
    addEventListener("hashchange", onHashChange);
    document.addEventListener("click", onClick);
    return () => {
      clearTimeout(opening);
      removeEventListener("hashchange", onHashChange);
      document.removeEventListener("click", onClick);
    };
  }, []);
}
