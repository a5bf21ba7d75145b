import { isUtf8 } from "node:buffer";
import { constants, type Gunzip, gunzipSync } from "node:zlib";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { done, fail, messageOf, type Outcome } from "@/lib/outcome";
import { MAX_PLAN_BYTES, tooLarge } from "@/lib/syntax/limits";
import { decodeText } from "@/lib/text";

function startsWith(bytes: Uint8Array, ...start: number[]): boolean {
  return start.every((byte, index) => bytes[index] === byte);
}

export function isGzip(bytes: Uint8Array): boolean {
  return startsWith(bytes, 0x1f, 0x8b);
}

/** A binary plan is a zip archive. */
export function isBinaryPlan(bytes: Uint8Array): boolean {
  return startsWith(bytes, 0x50, 0x4b, 0x03, 0x04);
}

/** Unpacks gzip, and passes other bytes on. */
export function unpack(bytes: Uint8Array, maxBytes = MAX_PLAN_BYTES): Outcome<Uint8Array> {
  if (bytes.length > maxBytes) return tooLarge();
  if (!isGzip(bytes)) return done(bytes);
  try {
    // Gzip ends with its size. With room for all of it, zlib has no pieces to join in a second copy.
    const size = bytes.subarray(-4).reduceRight((sum, byte) => sum * 256 + byte, 0);
    const chunkSize = Math.max(Math.min(size, maxBytes) + 1, constants.Z_DEFAULT_CHUNK);
    const options = { maxOutputLength: maxBytes, chunkSize, info: true };
    const { buffer, engine } = gunzipSync(bytes, options) as unknown as { buffer: Buffer; engine: Gunzip };
    // zlib takes one NUL after the end for padding, and drops all that follows it.
    if (bytes.subarray(engine.bytesWritten).some(Boolean)) throw new Error("more follows its end");
    return done(buffer);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE") return tooLarge();
    return fail("invalid", `The plan's gzip data is cut short or damaged (${messageOf(error)}). Fetch it again.`, {
      reason: "bad-gzip",
    });
  }
}

/** Unpacked, in UTF-8, and without a byte order mark. It is `damaged` if some bytes are no characters. */
export function toUtf8(bytes: Uint8Array, maxBytes?: number): Outcome<{ utf8: Buffer; damaged: boolean }> {
  const unpacked = unpack(bytes, maxBytes);
  if (!unpacked.ok) return unpacked;
  if (isBinaryPlan(unpacked.value)) {
    return fail("invalid", "This is a binary plan or another zip file. Give the output of `tofu show -json FILE`.", {
      reason: "binary-plan",
    });
  }
  const { buffer, byteOffset, length } = unpacked.value;
  const view = Buffer.from(buffer, byteOffset, length);
  // Plans are split as bytes, so one with no mark is spared two copies.
  const mark = getBOMEncoding(view);
  const utf8 = mark ? Buffer.from(decodeText(view)) : view;
  return done({ utf8, damaged: mark?.startsWith("utf-16") ? length % 2 === 1 : !isUtf8(view) });
}

export function decode(bytes: Uint8Array): Outcome<string> {
  const read = toUtf8(bytes);
  return read.ok ? done(read.value.utf8.toString()) : read;
}
