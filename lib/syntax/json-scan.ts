import { MAX_PLAN_PARTS } from "./limits";

export type Fault = "cut" | "syntax" | "repeated-key" | "too-many";

/** JSON is read as bytes, so that a large plan never becomes one string. */
export interface Source {
  bytes: Buffer;
  text(start: number, end?: number): string;
}

/** What one pass over a source finds: whether it is JSON, and where each of its objects and lists ends. */
export interface Scan {
  source: Source;
  /** Where reading stopped. */
  end: number;
  fault: Fault | null;
  /** Where the value starts that the fault lies in, or -1. */
  brokenAt: number;
  /** How many values were read. */
  parts: number;
  /** A record for each object and list, in the order in which they open. */
  groups: Int32Array;
}

/** The parts of a group's record. `NEXT` is the first record past all that the group holds. */
export const [END, NEXT, COUNT, RECORD] = [0, 1, 2, 3];
/** The `END` of a group that the fault left open. */
export const OPEN = -1;
/** The `COUNT` of a group whose members were not read. */
export const TOO_DEEP = -1;

export const [QUOTE, OPEN_OBJECT, OPEN_LIST] = [0x22, 0x7b, 0x5b];
const [CLOSE_OBJECT, CLOSE_LIST, COMMA, COLON, BACKSLASH] = [0x7d, 0x5d, 0x2c, 0x3a, 0x5c];
const [MINUS, PLUS, DOT, ZERO, SPACE] = [0x2d, 0x2b, 0x2e, 0x30, 0x20];
const NONE = 0x100;

/** What can follow the last whole value of a cut file: part of a word or a number, and the end of a Markdown fence. */
const CUT_TOKEN = /^[a-z.+-]{0,4}\s*`*$/i;
/** Up to this many, an object's keys are told apart by their hashes, and never made into strings. */
const FEW_KEYS = 100;

export function sourceOf(input: string | Buffer): Source {
  if (typeof input !== "string") return { bytes: input, text: (start, end) => input.toString("utf8", start, end) };
  // One byte for each unit. UTF-8 would lose a surrogate that stands alone.
  const bytes = Buffer.from(input.replace(/[\u0100-\uffff]/g, "\xff"), "latin1");
  return { bytes, text: (start, end) => input.slice(start, end) };
}

/** Moves over JSON's tokens. */
export class Tokens {
  protected readonly bytes: Buffer;
  /** Whether the last string had no escape and no control character. */
  protected isPlain = true;

  constructor(
    protected readonly source: Source,
    protected at: number,
  ) {
    this.bytes = source.bytes;
  }

  /** The next byte that is no white space. */
  protected peek(): number {
    let byte = this.bytes[this.at] ?? NONE;
    while (byte <= SPACE) byte = this.bytes[++this.at] ?? NONE;
    return byte;
  }

  /** From its opening quote. False if it never closes. */
  protected passString(): boolean {
    const { bytes } = this;
    const { length } = bytes;
    let isPlain = true;
    for (let at = this.at + 1; at < length; at++) {
      const byte = bytes[at] ?? NONE;
      if (byte === QUOTE) {
        this.at = at + 1;
        this.isPlain = isPlain;
        return true;
      }
      if (byte === BACKSLASH) at++;
      if (byte === BACKSLASH || byte < SPACE) isPlain = false;
    }
    return false;
  }

  /** The string that was passed last. Throws if it is not valid. */
  protected string(start: number, end = this.at): string {
    return this.isPlain ? this.source.text(start + 1, end - 1) : (JSON.parse(this.source.text(start, end)) as string);
  }

  protected spells(text: string, start: number): boolean {
    for (let at = 0; at < text.length; at++) if (this.bytes[start + at] !== text.charCodeAt(at)) return false;
    return true;
  }

  /** A number, `true`, `false` or `null`. False if there is none. */
  protected passWord(): boolean {
    const { bytes, at: start } = this;
    const first = bytes[start];
    const word = first === 0x74 ? "true" : first === 0x66 ? "false" : first === 0x6e ? "null" : "";
    if (word) {
      if (this.spells(word, start)) this.at += word.length;
      return this.at > start;
    }
    const digits = first === MINUS ? start + 1 : start;
    let end = bytes[digits] === ZERO ? digits + 1 : this.pastDigits(digits, start);
    if (end === start) return false;
    if (bytes[end] === DOT) end = this.pastDigits(end + 1, end);
    if (bytes[end] === 0x65 || bytes[end] === 0x45)
      end = this.pastDigits(bytes[end + 1] === PLUS || bytes[end + 1] === MINUS ? end + 2 : end + 1, end);
    this.at = end;
    return true;
  }

  private pastDigits(start: number, ifNone: number): number {
    let at = start;
    while (((this.bytes[at] ?? NONE) - ZERO) >>> 0 <= 9) at++;
    return at > start ? at : ifNone;
  }
}

class Scanner extends Tokens {
  private fault: Fault | null = null;
  private brokenAt = -1;
  private parts = 0;
  private groups = new Int32Array(RECORD * (4 + (this.bytes.length >> 6)));
  private used = 0;
  /** The hash and the start of each key of the objects that are open. */
  private readonly keys: number[] = [];
  private keysUsed = 0;

  run(depth: number): Scan {
    this.value(depth);
    const { source, at: end, fault, brokenAt, parts, groups } = this;
    return { source, end, fault, brokenAt, parts, groups };
  }

  private stop(cause?: Fault): false {
    this.fault ??= cause ?? (CUT_TOKEN.test(this.source.text(this.at).trim()) ? "cut" : "syntax");
    return false;
  }

  private take(byte: number): boolean {
    if (this.peek() !== byte) return false;
    this.at++;
    return true;
  }

  private value(depth: number): void {
    const byte = this.peek();
    const start = this.at;
    let isRead: boolean;
    if (++this.parts > MAX_PLAN_PARTS) isRead = this.stop("too-many");
    else if (byte === QUOTE) isRead = this.validString();
    else if (byte === OPEN_OBJECT || byte === OPEN_LIST) isRead = this.group(byte === OPEN_OBJECT, depth);
    else isRead = this.passWord() || this.stop();
    if (!isRead) this.brokenAt = start;
  }

  private validString(): boolean {
    const start = this.at;
    const isClosed = this.passString();
    try {
      if (isClosed && !this.isPlain) this.string(start);
      if (isClosed) return true;
    } catch {
      // Its message would quote the string.
    }
    this.at = start + 1;
    return this.stop(isClosed ? "syntax" : "cut");
  }

  /** An open group counts as read, since the members that it has can be. */
  private group(isObject: boolean, depth: number): boolean {
    const record = this.used;
    if ((this.used += RECORD) > this.groups.length) {
      const grown = new Int32Array(this.groups.length * 2);
      grown.set(this.groups);
      this.groups = grown;
    }
    this.at++;
    const count = depth === 0 ? this.brackets() : isObject ? this.members(depth - 1) : this.items(depth - 1);
    this.groups[record + END] = this.fault ? OPEN : this.at;
    this.groups[record + NEXT] = this.used;
    this.groups[record + COUNT] = count;
    return depth > 0 || !this.fault;
  }

  private brackets(): number {
    for (let open = 1; open > 0 && !this.fault;) {
      const byte = this.bytes[this.at];
      if (byte === undefined || (byte === QUOTE && !this.passString())) this.stop("cut");
      else if (byte !== QUOTE) this.at++;
      if (byte === OPEN_OBJECT || byte === OPEN_LIST) open++;
      if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) open--;
    }
    return TOO_DEEP;
  }

  private items(depth: number): number {
    let count = 0;
    if (this.take(CLOSE_LIST)) return count;
    do {
      this.value(depth);
      count++;
    } while (!this.fault && this.take(COMMA));
    if (!this.fault && !this.take(CLOSE_LIST)) this.stop();
    return count;
  }

  private members(depth: number): number {
    let count = 0;
    if (this.take(CLOSE_OBJECT)) return count;
    const first = this.keysUsed;
    let many: Set<string> | undefined;
    do {
      if (count === FEW_KEYS) many = this.keysFrom(first);
      if (!this.key(first, many)) break;
      this.value(depth);
      count++;
    } while (!this.fault && this.take(COMMA));
    if (!this.fault && !this.take(CLOSE_OBJECT)) this.stop();
    this.keysUsed = first;
    return count;
  }

  private key(first: number, many: Set<string> | undefined): boolean {
    if (this.peek() !== QUOTE) return this.stop();
    const start = this.at;
    if (!this.validString()) return false;
    const isNew = many ? many.size < many.add(this.string(start)).size : this.isNewKey(start, first);
    if (!this.take(COLON)) return this.stop();
    return isNew || this.stop("repeated-key");
  }

  private isNewKey(start: number, first: number): boolean {
    const { keys, keysUsed } = this;
    const hash = this.hash(start);
    for (let at = first; at < keysUsed; at += 2) {
      if (keys[at] === hash && this.keyAt(keys[at + 1] ?? 0) === this.keyAt(start)) return false;
    }
    keys[this.keysUsed++] = hash;
    keys[this.keysUsed++] = start;
    return true;
  }

  /** Of what the last string means, however it is spelled. */
  private hash(start: number): number {
    const { bytes, at: end } = this;
    let hash = 0;
    let bits = 0;
    for (let at = start + 1; at < end - 1; at++) {
      const byte = bytes[at] ?? 0;
      hash = mixed(hash, byte);
      bits |= byte;
    }
    if (this.isPlain && bits < 0x80) return hash;
    const key = this.string(start);
    hash = 0;
    for (let at = 0; at < key.length; at++) hash = mixed(hash, key.charCodeAt(at));
    return hash;
  }

  private keyAt(start: number): string {
    const { at } = this;
    this.at = start;
    this.passString();
    const key = this.string(start);
    this.at = at;
    return key;
  }

  private keysFrom(first: number): Set<string> {
    const starts = this.keys.slice(first, this.keysUsed).filter((_, at) => at % 2 === 1);
    return new Set(starts.map((start) => this.keyAt(start)));
  }
}

function mixed(hash: number, unit: number): number {
  return (Math.imul(hash, 131) + unit) & 0x3fffffff;
}

/** Checks all of the JSON and builds none of it. Past `depth` levels, only brackets are counted. */
export function scan(source: Source, depth: number): Scan {
  return new Scanner(source, 0).run(depth);
}
