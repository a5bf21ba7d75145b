import { release } from "@/lib/release";

const LARGE_BYTES = 1024 * 1024;

/** A reader holds what it is sent until it has all of it. Readers of the same large bytes hold one copy between them. */
export class SharedBytes {
  private readonly held = new Set<WeakRef<Uint8Array>>();

  /** `bytes` are handed over, and may be empty afterwards. Nobody may change what this gives. */
  share(bytes: Uint8Array): Uint8Array {
    if (bytes.length < LARGE_BYTES) return bytes;
    for (const reference of this.held) {
      const other = reference.deref();
      if (!other) this.held.delete(reference);
      else if (Buffer.compare(other, bytes) === 0) {
        release(bytes);
        return other;
      }
    }
    this.held.add(new WeakRef(bytes));
    return bytes;
  }
}
