import { MAX_DEPTH } from "../limits";
import { COPIES, endsHere, pathsInside, type MaskRules } from "../mask-rules";
import { marksAt, marksWhole, withUnknowns, type Marks } from "./marks";
import { collectSecrets, PLACEHOLDER, type Scrubber } from "./secrets";
import { documentIn, field, isLeaf, printJson, type Json, type Leaf } from "./syntax";

export interface Masking {
  rules: MaskRules;
  scrub: Scrubber;
}

/** Both sides of a change, with leaves in place of secrets and unknown values. */
export interface Sides {
  before: Json;
  after: Json;
  /** Masks any other text that belongs to the change. */
  maskText: (text: string) => string;
}

/** Within its own resource, a value that equals a secret is taken for a copy from this length on. */
const SHORTEST_COPY = 4;

/** What is known about one place in a value. */
interface Place {
  marks: Marks[];
  /** The other side's value and marks: what is secret before or after is masked on both sides. */
  other: Json | undefined;
  otherMarks: Marks[];
  paths: string[][];
}

function placeInside(place: Place, value: Json, step: string | number): Place {
  const inside = (all: Marks[]): Marks[] => all.map((marks) => marksAt(marks, step)).filter(Boolean);
  const { other } = place;
  if (typeof step === "string") {
    const paths = pathsInside(place.paths, step);
    return { marks: inside(place.marks), other: field(other, step), otherMarks: inside(place.otherMarks), paths };
  }
  // In lists of different lengths, one position doesn't hold the same item.
  const aligned = Array.isArray(other) && Array.isArray(value) && other.length === value.length;
  return {
    marks: inside(place.marks),
    other: aligned ? other[step] : undefined,
    otherMarks: aligned ? inside(place.otherMarks) : [],
    paths: place.paths,
  };
}

function isSecret({ marks, paths }: Place, value: Json): boolean {
  return endsHere(paths) || marks.some((own) => marksWhole(own, value));
}

function isSecretOnOtherSide({ other = null, otherMarks }: Place, value: Json): boolean {
  return otherMarks.some((theirs) => marksWhole(theirs, other) && marksWhole(theirs, value));
}

/** The marks of a resource, and those that its copying attribute should have had. */
function withCopies(type: string | null, marks: Marks): Marks[] {
  const copied = COPIES.get(type ?? "");
  return copied ? [marks, new Map([[copied.copy, marksAt(marks, copied.source) ?? false]])] : [marks];
}

/**
 * Masks a resource's change, or with a null `type` an output's. Each different secret in it gets its own number, so a
 * changed secret still shows as changed.
 */
export function maskChange(change: Json | undefined, type: string | null, { rules, scrub }: Masking): Sides {
  const [before = null, known = null] = [field(change, "before"), field(change, "after")];
  const [beforeMarks, afterMarks] = [field(change, "before_sensitive"), field(change, "after_sensitive")];
  const after = withUnknowns(known, field(change, "after_unknown"));
  const own = new Set<string>();
  collectSecrets(before, beforeMarks, own);
  collectSecrets(known, afterMarks, own);

  const numbers = new Map<string, number>();
  function secret(value: Json): Leaf {
    const identity = printJson(value);
    if (!numbers.has(identity)) numbers.set(identity, numbers.size + 1);
    return { leaf: "secret", text: `(sensitive value ${numbers.get(identity)})` };
  }

  function maskText(text: string): string {
    if (text.length >= SHORTEST_COPY && own.has(text)) return secret(text).text;
    return scrub(text, (found) => secret(found).text);
  }

  function mask(value: Json, place: Place, isResource = false): Json {
    if (value === null || (isLeaf(value) && value.leaf === "unknown")) return value;
    // A resource's own keys come from its schema, so they stay even when all of it is sensitive.
    if (!(isResource && value instanceof Map)) {
      if (isSecret(place, value)) return secret(value);
      if (isSecretOnOtherSide(place, value)) {
        const same = place.other !== undefined && printJson(place.other) === printJson(value);
        return { ...secret(value), ...(same && { unmarked: true }) };
      }
    }
    if (typeof value === "boolean") return value;
    if (Array.isArray(value)) return value.map((item, index) => mask(item, placeInside(place, value, index)));
    if (value instanceof Map) {
      const keys = [...value.keys()].sort();
      return new Map(keys.map((key) => [key, mask(value.get(key) ?? null, placeInside(place, value, key))]));
    }
    const document = place.paths.length > 0 ? documentIn(value, MAX_DEPTH) : undefined;
    if (document !== undefined) {
      const masked = printJson(mask(document, { marks: [], other: undefined, otherMarks: [], paths: place.paths }));
      return masked === printJson(document) ? value : masked;
    }
    const text = isLeaf(value) ? value.text : value;
    const masked = maskText(text);
    if (masked === text) return value;
    return isLeaf(value) || PLACEHOLDER.test(masked) ? secret(value) : masked;
  }

  function maskSide(value: Json, marks: Marks, other: Json, otherMarks: Marks): Json {
    const fitted = (all: Marks, side: Json): Marks[] =>
      withCopies(type, (side !== null && marksWhole(all, side)) || all);
    const paths = rules.get(type ?? "") ?? [];
    return mask(
      value,
      { marks: fitted(marks, value), other, otherMarks: fitted(otherMarks, other), paths },
      type !== null,
    );
  }

  return {
    before: maskSide(before, beforeMarks, after, afterMarks),
    after: maskSide(after, afterMarks, before, beforeMarks),
    maskText,
  };
}
