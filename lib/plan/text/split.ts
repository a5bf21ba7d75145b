const LINE_FEED = 0x0a;
const CARRIAGE_RETURN = 0x0d;
const SLOT_BITS = 14;
const SLOTS = 1 << SLOT_BITS;
/** Bytes are searched, hashed and compared four at a time. */
const WORD = 4;
const IN_EACH_BYTE = 0x01010101;

function hasZeroByte(word: number): boolean {
  return ((word - IN_EACH_BYTE) & ~word & 0x80808080) !== 0;
}

function mix(hash: number, value: number): number {
  return Math.imul(hash ^ (hash >>> 15) ^ value, 0x2c1b3c6d);
}

function isSame(bytes: DataView, first: number, second: number, length: number): boolean {
  let at = 0;
  for (; at + WORD <= length; at += WORD) {
    if (bytes.getInt32(first + at, true) !== bytes.getInt32(second + at, true)) return false;
  }
  for (; at < length; at++) if (bytes.getUint8(first + at) !== bytes.getUint8(second + at)) return false;
  return true;
}

/**
 * The lines of UTF-8 text, or null if there are over `limit`. A large plan is mostly the same few lines, so each is
 * decoded once and shared: that is several times faster, here and in every later pass, than decoding and splitting.
 */
export function splitLines(utf8: Buffer, limit: number): string[] | null {
  const lineEnd = utf8.includes(LINE_FEED) ? LINE_FEED : CARRIAGE_RETURN;
  const lineEnds = lineEnd * IN_EACH_BYTE;
  const size = utf8.length;
  const bytes = new DataView(utf8.buffer, utf8.byteOffset, size);
  // The last line seen with each hash.
  const starts = new Int32Array(SLOTS);
  const lengths = new Int32Array(SLOTS);
  const texts = new Array<string>(SLOTS).fill("");
  // Room for lines of a usual length, which spares copying the array as it grows.
  const lines = new Array<string>(size >> 5);
  let count = 0;

  for (let start = 0, end = 0; start <= size; start = ++end) {
    let hash = 0;
    for (; end + WORD <= size; end += WORD) {
      const word = bytes.getInt32(end, true);
      if (hasZeroByte(word ^ lineEnds)) break;
      hash = mix(hash, word);
    }
    for (; end < size && bytes.getUint8(end) !== lineEnd; end++) hash = mix(hash, bytes.getUint8(end));
    const slot = hash >>> (32 - SLOT_BITS);
    const length = end - start;
    if (lengths[slot] !== length || !isSame(bytes, starts[slot] ?? 0, start, length)) {
      starts[slot] = start;
      lengths[slot] = length;
      texts[slot] = utf8.toString("utf8", start, end);
    }
    if (count > limit) return null;
    lines[count++] = texts[slot] ?? "";
  }
  lines.length = count;
  return lines;
}
