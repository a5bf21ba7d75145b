import { gzipSync } from "node:zlib";

const MEMBER_SIZE = 512 * 1024;

/** Packs what is never in one piece. Gzip data may have several members, and unpacks to all of them in a row. */
export class GzipWriter {
  private readonly members: Buffer[] = [];
  private waiting: Uint8Array[] = [];
  private size = 0;

  constructor(private readonly level: number) {}

  write(bytes: Uint8Array): void {
    for (let at = 0; at < bytes.length; at += MEMBER_SIZE) {
      if (this.size >= MEMBER_SIZE) this.flush();
      const part = bytes.subarray(at, at + MEMBER_SIZE);
      this.waiting.push(part);
      this.size += part.length;
    }
  }

  /** `also` is given the same bytes. */
  writeText(text: string, also?: (bytes: Uint8Array) => void): void {
    for (let at = 0, end = 0; at < text.length; at = end) {
      // A slice at a time, so that a large text is never bytes as well. Both halves of a character stay together.
      end = at + MEMBER_SIZE + Number((text.codePointAt(at + MEMBER_SIZE - 1) ?? 0) > 0xffff);
      const bytes = Buffer.from(text.slice(at, end));
      also?.(bytes);
      this.write(bytes);
    }
  }

  done(): Uint8Array {
    this.flush();
    // A small buffer shares its memory, all of which would cross to another thread with it.
    return new Uint8Array(Buffer.concat(this.members));
  }

  private flush(): void {
    this.members.push(gzipSync(Buffer.concat(this.waiting), { level: this.level }));
    [this.waiting, this.size] = [[], 0];
  }
}
