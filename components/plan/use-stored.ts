import { useCallback, useSyncExternalStore } from "react";
import { storedIn } from "@/components/ui/stored";

const { subscribe, read, write: store } = storedIn("localStorage");

/** A string that this browser remembers, the same in all its tabs. It is empty at first. */
export function useStored(name: string): [string, (update: (value: string) => string) => void] {
  const key = `countersign:${name}`;
  const value = useSyncExternalStore(
    subscribe,
    () => read(key),
    () => "",
  );
  const write = useCallback((update: (value: string) => string) => store(key, update(read(key))), [key]);
  return [value, write];
}
