const LINE_FEED = 0x0a;
const CARRIAGE_RETURN = 0x0d;
const SLOTS = 1 << 14;

function isSame(utf8: Buffer, first: number, second: number, length: number): boolean {
  for (let offset = 0; offset < length; offset++) if (utf8[first + offset] !== utf8[second + offset]) return false;
  return true;
}

/**
 * The lines of UTF-8 text, or null if there are over `limit`. A large plan is mostly the same few lines, so each is
 * decoded once and shared: that is several times faster, here and in every later pass, than decoding and splitting.
 */
export function splitLines(utf8: Buffer, limit: number): string[] | null {
  const lineEnd = utf8.includes(LINE_FEED) ? LINE_FEED : CARRIAGE_RETURN;
  // The last line seen with each hash.
  const starts = new Int32Array(SLOTS);
  const lengths = new Int32Array(SLOTS);
  const texts = new Array<string>(SLOTS).fill("");
  const lines: string[] = [];
  const size = utf8.length;

  for (let start = 0, end = 0; start <= size; start = ++end) {
    let hash = 0;
    for (; end < size && utf8[end] !== lineEnd; end++) hash = (Math.imul(hash, 31) + (utf8[end] ?? 0)) | 0;
    const slot = (hash ^ (hash >>> 14)) & (SLOTS - 1);
    const length = end - start;
    if (lengths[slot] !== length || !isSame(utf8, starts[slot] ?? 0, start, length)) {
      starts[slot] = start;
      lengths[slot] = length;
      texts[slot] = utf8.toString("utf8", start, end);
    }
    if (lines.push(texts[slot] ?? "") > limit + 1) return null;
  }
  return lines;
}
