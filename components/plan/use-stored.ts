import { useCallback, useSyncExternalStore } from "react";

/** Where the browser refuses to store, values last as long as the tab. */
const unstored = new Map<string, string>();
const listeners = new Set<() => void>();

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  addEventListener("storage", listener);
  return () => {
    listeners.delete(listener);
    removeEventListener("storage", listener);
  };
}

function read(key: string): string {
  try {
    return unstored.get(key) ?? localStorage.getItem(key) ?? "";
  } catch {
    return "";
  }
}

/** A string that this browser remembers, the same in all its tabs. It is empty at first. */
export function useStored(name: string): [string, (update: (value: string) => string) => void] {
  const key = `countersign:${name}`;
  const value = useSyncExternalStore(
    subscribe,
    () => read(key),
    () => "",
  );
  const write = useCallback(
    (update: (value: string) => string): void => {
      const next = update(read(key));
      try {
        localStorage.setItem(key, next);
        unstored.delete(key);
      } catch {
        unstored.set(key, next);
      }
      for (const listener of listeners) listener();
    },
    [key],
  );
  return [value, write];
}
