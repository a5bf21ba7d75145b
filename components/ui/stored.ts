export interface Stored {
  subscribe(listener: () => void): () => void;
  /** Empty where there is none. */
  read(key: string): string;
  /** An empty value removes the key. */
  write(key: string, value: string): void;
  keys(prefix: string): string[];
  /** Whether a reload would lose a value. */
  hasUnstored(): boolean;
}

/** Strings in one of the browser's storages. Where it refuses to store, they last as long as the page. */
export function storedIn(area: "localStorage" | "sessionStorage"): Stored {
  const unstored = new Map<string, string>();
  const listeners = new Set<() => void>();
  function tryTo<T>(call: (storage: Storage) => T): T | null {
    try {
      return call(window[area]);
    } catch {
      return null;
    }
  }
  const read = (key: string): string => unstored.get(key) ?? tryTo((storage) => storage.getItem(key)) ?? "";
  return {
    read,
    subscribe(listener) {
      listeners.add(listener);
      addEventListener("storage", listener);
      return () => {
        listeners.delete(listener);
        removeEventListener("storage", listener);
      };
    },
    write(key, value) {
      const result = tryTo((storage) => (value === "" ? storage.removeItem(key) : storage.setItem(key, value)));
      if (result === null && value !== "") unstored.set(key, value);
      else unstored.delete(key);
      for (const listener of listeners) listener();
    },
    keys: (prefix) =>
      [...new Set([...unstored.keys(), ...(tryTo(Object.keys) ?? [])])].filter((key) => key.startsWith(prefix)).sort(),
    hasUnstored: () => unstored.size > 0,
  };
}

/** What lasts through reloads and signing in, and goes with the tab: it can hold a secret that was pasted. */
export const inTab = storedIn("sessionStorage");
