import { isLoopback } from "@/lib/net/loopback";
import type { Anchor } from "./anchor";
import { BEFORE_FIRST, type Head, hashOf } from "./chain";
import type { Entry } from "./entry";

export interface AnchorInGit extends Anchor {
  commit: string;
}

/** One entry as a source gives it, or why it can't be read as one. */
export type Reading = { entry: Entry } | { fault: string };

export interface Report {
  /** Null if there are no entries. */
  head: Head | null;
  /** How many heads in Git are this trail's, and the newest of them that holds. */
  anchors: number;
  anchored: AnchorInGit | null;
  /** The addresses under which this trail has committed, and those of other installations. */
  urls: string[];
  otherUrls: string[];
  faults: string[];
}

export interface Expectations {
  /** The installation's address. Its heads must be this trail's, whatever the trail calls itself. */
  url?: string | undefined;
  /** Commits, and whole trails, whose heads are known to be lost. */
  except: string[];
}

const MAX_FAULTS = 20;

const short = ({ commit }: AnchorInGit): string => commit.slice(0, 12);

function faultOf(entry: Entry, last: Head | null): string | null {
  const { hash, ...hashed } = entry;
  const expected = (last?.seq ?? 0) + 1;
  if (entry.seq > expected) {
    return entry.seq === expected + 1
      ? `Entry ${expected} is missing.`
      : `Entries ${expected} to ${entry.seq - 1} are missing.`;
  }
  if (entry.seq < expected) return `Entry ${entry.seq} comes twice, or out of order.`;
  if (hashOf(hashed) !== hash) return `Entry ${entry.seq} was changed: its content does not give its hash.`;
  if (last && entry.trail !== last.trail) return `Entry ${entry.seq} is of another trail.`;
  if (entry.prev !== (last?.hash ?? BEFORE_FIRST)) {
    return `Entry ${entry.seq} does not follow from the one before it: one of the two was changed and hashed again.`;
  }
  return null;
}

/** What the chain shows by itself, without Git. */
export async function chainFaults(readings: AsyncIterable<Reading>): Promise<string[]> {
  const faults: string[] = [];
  let head: Head | null = null;
  for await (const reading of readings) {
    const fault = "fault" in reading ? reading.fault : faultOf(reading.entry, head);
    if (fault !== null && faults.push(fault) === MAX_FAULTS) break;
    if ("entry" in reading) head = reading.entry;
  }
  return faults;
}

/** A trail that was rewritten whole could take a new id, and pass its old heads off as another installation's. */
function replacedTrails(anchors: AnchorInGit[], trail: string | undefined, urls: Set<string>): string[] {
  const others = new Map(
    anchors.filter((one) => one.trail !== trail && urls.has(one.url)).map((one) => [one.trail, one]),
  );
  return [...others.values()].map(
    (one) =>
      `Commit ${short(one)} shows that ${one.url} kept another trail, ${one.trail}, which is not here. ` +
      `If that database is known to be lost, say so with --except ${one.trail}.`,
  );
}

/** Reads the entries once, in order, and keeps none of them. */
export async function verify(
  readings: AsyncIterable<Reading>,
  inGit: AnchorInGit[],
  { url, except }: Expectations,
): Promise<Report> {
  const anchors = inGit
    .filter(({ commit, trail }) => !except.some((id) => id === trail || commit.startsWith(id)))
    .sort((a, b) => a.seq - b.seq);
  const faults: string[] = [];
  const note = (fault: string | null): void => {
    if (fault !== null && faults.length < MAX_FAULTS) faults.push(fault);
  };

  const wanted = new Set(anchors.map(({ seq }) => seq));
  const hashes = new Map<number, string>();
  let head: Head | null = null;
  let trail: string | undefined;
  for await (const reading of readings) {
    if ("fault" in reading) {
      note(reading.fault);
      continue;
    }
    note(faultOf(reading.entry, head));
    const { seq, hash } = reading.entry;
    trail ??= reading.entry.trail;
    head = { trail, seq, hash };
    if (wanted.has(seq)) hashes.set(seq, hash);
  }

  const own = anchors.filter((one) => one.trail === trail);
  const last = head?.seq ?? 0;
  const differing = own.find(({ seq, hash }) => hashes.has(seq) && hashes.get(seq) !== hash);
  const holding = own.filter(({ seq, hash }) => hashes.get(seq) === hash && seq < (differing?.seq ?? Infinity));
  const anchored = holding.at(-1) ?? null;
  if (differing) {
    faults.push(
      `Commit ${short(differing)} has another hash for entry ${differing.seq}: the trail was rewritten ` +
        `between entries ${(anchored?.seq ?? 0) + 1} and ${differing.seq}.`,
    );
  }
  const newest = own.at(-1);
  if (newest && newest.seq > last) {
    faults.push(
      `The trail ends at entry ${last}, but commit ${short(newest)} has entry ${newest.seq}: its end is cut off.`,
    );
  }

  const urls = [...new Set(own.map((one) => one.url))];
  // Every local run has the same address, which so tells no two installations apart.
  const ownUrls = new Set([...urls.filter((one) => !isLoopback(one)), ...(url === undefined ? [] : [url])]);
  faults.push(...replacedTrails(anchors, trail, ownUrls));
  if (url !== undefined && own.length > 0 && !urls.includes(url)) {
    faults.push(`This trail has committed as ${urls.join(" and ")}, and never as ${url}.`);
  }
  if (own.length === 0) {
    faults.push(
      head === null
        ? "The trail has no entries."
        : `No commit carries a head of trail ${head.trail}, so nothing vouches for it. Either this installation has ` +
            "committed nothing to the repository yet, or the checkout is behind, or the trail was replaced.",
    );
  }
  const otherUrls = [...new Set(anchors.filter((one) => one.trail !== trail).map((one) => one.url))];
  return { head, anchors: own.length, anchored, urls, otherUrls, faults };
}
