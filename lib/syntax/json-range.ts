import {
  COUNT,
  END,
  NEXT,
  OPEN,
  OPEN_LIST,
  OPEN_OBJECT,
  QUOTE,
  RECORD,
  type Scan,
  Tokens,
  TOO_DEEP,
} from "./json-scan";

/**
 * `JSON.parse` rounds numbers on Node 20, gives nothing of a file that is cut short, and accepts any depth. This
 * reader keeps numbers, and whatever is nested too deep, as `literal` text.
 */
export type Json = null | boolean | string | Leaf | Json[] | JsonObject;
export type JsonObject = Map<string, Json>;

/** Reading gives only literals. A secret's text is its placeholder. */
export interface Leaf {
  leaf: "literal" | "secret" | "unknown";
  text: string;
  /** A secret only because the change's other side is one. */
  unmarked?: true;
}

/** A value that may not have been built. */
export type Lazy = Json | JsonRange;

/** An object or a list that stays in its source. It keeps nothing that is read from it, so each look reads again. */
export class JsonRange {
  constructor(
    readonly scan: Scan,
    readonly start: number,
    readonly record: number,
  ) {}

  get isList(): boolean {
    return this.scan.source.bytes[this.start] === OPEN_LIST;
  }

  /** The scan's fault left it open. */
  get isOpen(): boolean {
    return this.scan.groups[this.record + END] === OPEN;
  }

  get size(): number {
    return this.scan.groups[this.record + COUNT] ?? 0;
  }

  get bytes(): Buffer {
    return this.scan.source.bytes.subarray(
      this.start,
      this.isOpen ? this.scan.end : this.scan.groups[this.record + END],
    );
  }

  field(key: string): Lazy | undefined {
    return this.isList ? undefined : this.inside().find(this.size, key);
  }

  items(): Lazy[] {
    const cursor = this.inside();
    return Array.from({ length: this.isList ? this.size : 0 }, () => cursor.member());
  }

  entries(): [string, Lazy][] {
    const cursor = this.inside();
    return Array.from({ length: this.isList ? 0 : this.size }, () => [cursor.key(), cursor.member()]);
  }

  build(): Json {
    return new Cursor(this.scan, this.start, this.record).build();
  }

  private inside(): Cursor {
    return new Cursor(this.scan, this.start, this.record + RECORD);
  }
}

/** Keys repeat all through a plan, and a string that is used again is hashed only once. */
const RECENT_KEYS = Array<string>(512).fill("");
const ASCII_NAME = /^[\w.-]{1,40}$/;

/** Reads what a scan has checked. Before each key and each member's value it stands at a bracket, comma or colon. */
class Cursor extends Tokens {
  constructor(
    private readonly scan: Scan,
    at: number,
    /** Of the next group to open. */
    private record: number,
  ) {
    super(scan.source, at);
  }

  key(): string {
    const start = this.passKey();
    const length = this.at - start - 2;
    const [first = 0, middle = 0] = [this.bytes[start + 1], this.bytes[start + 1 + (length >> 1)]];
    const slot = (first * 37 + middle * 11 + (this.bytes[start + length] ?? 0) * 5 + length) % RECENT_KEYS.length;
    const recent = RECENT_KEYS[slot] ?? "";
    if (recent.length === length && this.spells(recent, start + 1)) return recent;
    const key = this.string(start);
    // A copy, since a slice would keep its whole text alive.
    if (ASCII_NAME.test(key)) RECENT_KEYS[slot] = Buffer.from(key).toString();
    return key;
  }

  find(count: number, key: string): Lazy | undefined {
    for (let left = count; left > 0; left--) {
      if (this.key() === key) return this.member();
      this.passSeparator();
      this.pass();
    }
    return undefined;
  }

  member(): Lazy {
    this.passSeparator();
    return this.value();
  }

  value(): Lazy {
    this.peek();
    const { at: start, record } = this;
    if (this.isReadGroup()) {
      this.pass();
      return new JsonRange(this.scan, start, record);
    }
    return this.leaf();
  }

  build(): Json {
    const byte = this.peek();
    if (!this.isReadGroup()) return this.leaf();
    const { record } = this;
    const count = this.scan.groups[record + COUNT] ?? 0;
    // An array that grows keeps spare room.
    const group: Json[] | JsonObject = byte === OPEN_LIST ? Array<Json>(count) : new Map();
    this.record += RECORD;
    for (let at = 0; at < count; at++) {
      const key = Array.isArray(group) ? "" : this.key();
      this.passSeparator();
      if (Array.isArray(group)) group[at] = this.build();
      else group.set(key, this.build());
    }
    this.passGroup(record);
    return group;
  }

  private isReadGroup(): boolean {
    const byte = this.bytes[this.at];
    const isGroup = (byte === OPEN_OBJECT || byte === OPEN_LIST) && this.at !== this.scan.brokenAt;
    return isGroup && this.scan.groups[this.record + COUNT] !== TOO_DEEP;
  }

  private leaf(): Json {
    const start = this.at;
    if (start === this.scan.brokenAt) return null;
    const byte = this.bytes[start];
    this.pass();
    if (byte === QUOTE) return this.string(start);
    if (byte === 0x74 || byte === 0x66) return byte === 0x74;
    return byte === 0x6e ? null : { leaf: "literal", text: this.source.text(start, this.at) };
  }

  private pass(): void {
    const byte = this.peek();
    if (byte === QUOTE) this.passString();
    else if (byte === OPEN_OBJECT || byte === OPEN_LIST) this.passGroup(this.record);
    else this.passWord();
  }

  private passGroup(record: number): void {
    this.at = this.scan.groups[record + END] ?? OPEN;
    this.record = this.scan.groups[record + NEXT] ?? 0;
  }

  private passSeparator(): void {
    this.peek();
    this.at++;
  }

  private passKey(): number {
    this.passSeparator();
    this.peek();
    const start = this.at;
    this.passString();
    return start;
  }
}

/** As much as the scan read. A value that its fault lies in is null. */
export function rootOf(scan: Scan): Lazy {
  return new Cursor(scan, 0, 0).value();
}
