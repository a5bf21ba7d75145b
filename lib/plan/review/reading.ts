import type { Gist, GistItem } from "./row";
import type { KeyedDiff } from "./values";

/** A gist's item before printing. `at` finds its line: a part of the document, or text that the line holds. */
export interface Observation extends Omit<GistItem, "line"> {
  at?: KeyedDiff | string;
}

/** What one kind of document makes of an attribute. */
export interface Reading extends Pick<Gist, "kind" | "caveat"> {
  /** The attribute, rearranged where that makes it easier to read. */
  diff: KeyedDiff;
  observations: Observation[];
}
