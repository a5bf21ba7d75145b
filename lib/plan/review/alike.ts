export interface Likeness {
  /** Equal for plans that make the same changes. */
  changes: string;
  /** Plans that share any of these are worth comparing. */
  kinship: string[];
}

/**
 * Sorts plans into families of related ones, and each family into groups with the same changes.
 * The largest come first; equals keep their order.
 */
export function familiesOf<T extends Likeness>(plans: T[]): T[][][] {
  const parents = new Map<string, string>();
  function rootOf(start: string): string {
    let root = start;
    for (let parent; (parent = parents.get(root)) !== undefined;) root = parent;
    if (root !== start) parents.set(start, root);
    return root;
  }
  for (const { changes, kinship } of plans) {
    for (const kin of kinship) {
      const [own, other] = [rootOf(`changes ${changes}`), rootOf(`kin ${kin}`)];
      if (own !== other) parents.set(own, other);
    }
  }

  const families = new Map<string, Map<string, T[]>>();
  for (const plan of plans) {
    const root = rootOf(`changes ${plan.changes}`);
    const groups = families.get(root) ?? new Map<string, T[]>();
    const group = groups.get(plan.changes) ?? [];
    group.push(plan);
    families.set(root, groups.set(plan.changes, group));
  }
  return [...families.values()]
    .map((groups) => [...groups.values()].sort((a, b) => b.length - a.length))
    .map((groups) => ({ groups, size: groups.flat().length }))
    .sort((a, b) => b.size - a.size)
    .map(({ groups }) => groups);
}
