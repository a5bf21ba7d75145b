/** What a Map or a WeakMap has for the key, made and put there if it has nothing. */
export function cached<K, V>(
  map: { get(key: K): V | undefined; set(key: K, value: V): unknown },
  key: K,
  make: () => NoInfer<V>,
): V {
  const known = map.get(key);
  if (known !== undefined && known !== null) return known;
  const value = make();
  map.set(key, value);
  return value;
}

/** An LRUCache's options for `count` entries. Its own `max` takes the memory for all of them at the start. */
export function upTo(count: number): { maxSize: number; sizeCalculation: () => number } {
  return { maxSize: count, sizeCalculation: () => 1 };
}
