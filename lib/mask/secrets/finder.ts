import { sha256 } from "@/lib/sha256";
import { copyFinder, SHORTEST_SEARCHED } from "./copies";
import { secretSpans, SHORTEST_ENCODED } from "./document";
import { secretFields, type Field } from "./fields";
import { hashesOfText, secretHashes } from "./hashes";
import { joined, type Span } from "./spans";
import { isHarmless, isMasked, looksGenerated, textInBase64 } from "./values";

/** What to mask of a field: all of it, or parts of its text. */
export type Finding = "whole" | Span[];

const SHORTEST_REMEMBERED = 24;
const SHORT_TEXT = 200;
const LONG_TEXT = 100_000;
const ENCODED_RUN = new RegExp(`[A-Za-z\\d+/]{${SHORTEST_ENCODED},}={0,2}`, "g");

/**
 * Finds the secrets of one plan that it doesn't mark. It first learns all of the plan, so that it also knows a secret
 * where that is repeated under another name.
 */
export class SecretFinder {
  private readonly secrets = new Set<string>();
  private readonly hashes = new Set<string>();
  private readonly recognized = new Map<string, Span[]>();
  private readonly recognizedByHash = new Map<string, Span[]>();
  private copies: ((text: string) => Span[]) | null = null;

  /** It remembers what it found in each text. Past `maxShortTexts`, only if the text is long enough to be worth it. */
  constructor(private readonly maxShortTexts = Infinity) {}

  get knowsSecrets(): boolean {
    return this.secrets.size + this.hashes.size > 0;
  }

  /** Learns a value that the plan calls sensitive. */
  learnMarked(secret: string): void {
    this.remember(secret);
    this.learnParts(secret);
  }

  learn(root: Field): void {
    const found = this.search(root, (text) => this.recognize(text));
    for (const [{ text }, kind] of found) {
      if (text === undefined) continue;
      if (kind !== "hash") this.learnParts(text);
      else if (text.length >= SHORTEST_SEARCHED * 2) this.hashes.add(text);
      if (kind === "whole" && looksGenerated(text)) this.remember(text);
      else if (Array.isArray(kind)) this.rememberHashes(text);
    }
    this.copies = null;
  }

  find(root: Field): Map<Field, Finding> {
    const found = this.search(root, (text) => this.spansIn(text));
    return new Map([...found].map(([field, kind]) => [field, kind === "hash" ? "whole" : kind]));
  }

  /** The parts of a text that are secrets, or copies or hashes of known ones. */
  spansIn(text: string): Span[] {
    const [own, copies] = [this.recognize(text), this.copiesIn(text)];
    return copies.length === 0 ? own : joined([...own, ...copies]);
  }

  copiesIn(text: string): Span[] {
    if (!this.knowsSecrets) return [];
    if (text.length < SHORTEST_SEARCHED) {
      return this.secrets.has(text) && looksGenerated(text) ? [{ start: 0, end: text.length }] : [];
    }
    const copies = (this.copies ??= copyFinder(this.secrets, this.hashes));
    const spans = copies(text);
    // Inside a longer text, a secret's base64 depends on what comes before it.
    for (const { index, 0: run } of text.matchAll(ENCODED_RUN)) {
      if (copies(textInBase64(run) ?? "").length > 0) spans.push({ start: index, end: index + run.length });
    }
    return joined(spans);
  }

  private recognize(text: string): Span[] {
    // Remembering a short text costs more than looking at it again.
    if (text.length < SHORTEST_REMEMBERED) return secretSpans(text);
    // A JSON plan is read twice, and the first copy of a long text would stay beside the second.
    const [all, key] = text.length > LONG_TEXT ? [this.recognizedByHash, sha256(text)] : [this.recognized, text];
    const known = all.get(key);
    if (known) return known;
    const spans = secretSpans(text);
    if (this.recognized.size < this.maxShortTexts || text.length > SHORT_TEXT) all.set(key, spans);
    return spans;
  }

  private remember(secret: string): void {
    if (this.secrets.has(secret) || isMasked(secret)) return;
    this.secrets.add(secret);
    this.rememberHashes(secret);
    this.copies = null;
    const decoded = textInBase64(secret);
    if (decoded !== undefined && looksGenerated(decoded)) this.remember(decoded);
  }

  private rememberHashes(text: string): void {
    if (text.length > 3 && (text.length >= SHORTEST_SEARCHED || !isHarmless(text))) {
      for (const hash of hashesOfText(text)) this.hashes.add(hash);
    }
  }

  /** A guess such as `password = "postgres"` must not mask that word all over the plan. */
  private learnParts(text: string): void {
    for (const { start, end } of this.recognize(text)) {
      const part = text.slice(start, end);
      if (looksGenerated(part)) this.remember(part);
    }
  }

  private search(root: Field, spansIn: (text: string) => Span[]): Map<Field, Finding | "hash"> {
    const found = new Map<Field, Finding | "hash">(secretFields(root).map((field) => [field, "whole"]));
    const holding = new Set<Field>();
    function visit(field: Field): boolean {
      const { text, fields } = field;
      let holds = found.has(field);
      if (!holds && text !== undefined) {
        const spans = spansIn(text);
        if (spans.length > 0) found.set(field, spans);
        holds = spans.length > 0 || text.includes("(sensitive value");
      }
      holds ||= field.isMarked === true;
      for (const inner of fields ?? []) holds = visit(inner) || holds;
      if (fields && (holds || field.isPartial)) {
        for (const hash of secretHashes(field, (source) => holding.has(source))) found.set(hash, "hash");
      }
      if (holds) holding.add(field);
      return holds;
    }
    visit(root);
    return found;
  }
}
