import type { Entry } from "./entry";

type Own = "anchor" | "address" | "position" | "size" | "mark" | "likeness";

/** Entries as they are stored and sent: what many have in common is written once. */
export interface EntryList {
  kinds: Omit<Entry, Own>[];
  /** The anchor is left out where it is the address. */
  rows: [kind: number, address: string, position: number, size: number, mark: string, like: string, anchor?: string][];
}

export function packEntries(entries: Entry[]): EntryList {
  const list: EntryList = { kinds: [], rows: [] };
  const known = new Map<string, number>();
  for (const { anchor, address, position, size, mark, likeness, ...kind } of entries) {
    const key = JSON.stringify(kind);
    const at = known.get(key) ?? list.kinds.push(kind) - 1;
    known.set(key, at);
    const row: EntryList["rows"][number] = [at, address, position, size, mark, likeness];
    if (anchor !== address) row[6] = anchor;
    list.rows.push(row);
  }
  return list;
}

export function unpackEntries({ kinds, rows }: EntryList): Entry[] {
  return rows.map(([kind, address, position, size, mark, likeness, anchor = address]) =>
    Object.assign({ anchor, address, position, size, mark, likeness }, kinds[kind]),
  );
}
