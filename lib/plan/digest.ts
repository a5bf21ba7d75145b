import { createHash } from "node:crypto";
import type { ChangeHead, Diff, Scalar } from "./model";

export function sha256(data: string | Uint8Array): string {
  return createHash("sha256").update(data).digest("hex");
}

// Digests are archived and name plans: these codes must never change.
const KINDS = { value: 1, text: 2, object: 3, list: 4, block: 5, json: 6, unparsed: 7 };
const OPS = { add: 1, remove: 2, change: 3, same: 4 };
const SCALARS = { string: 1, literal: 2, unknown: 3, sensitive: 4 };
const END = 0;
const END_OF_TEXT = 0xff;
const WIDE = 0xfe;

/** Feeds a hash through a buffer: building a string of the tree first takes longer than parsing the plan did. */
class Form {
  private readonly hash = createHash("sha256");
  private readonly buffer = Buffer.allocUnsafe(2048);
  private length = 0;
  /** Whether anything was written that a shape leaves out. */
  hasContext = false;

  code(code: number): void {
    if (this.length === this.buffer.length) {
      this.hash.update(this.buffer);
      this.length = 0;
    }
    this.buffer[this.length++] = code;
  }

  text(text: string): void {
    const { buffer } = this;
    let { length } = this;
    // A short, plain text goes straight into the buffer.
    if (length + text.length < buffer.length) {
      let at = 0;
      for (let unit; at < text.length && (unit = text.charCodeAt(at)) < WIDE; at++) buffer[length++] = unit;
      if (at === text.length) {
        buffer[length] = END_OF_TEXT;
        this.length = length + 1;
        return;
      }
    }
    for (let at = 0; at < text.length; at++) {
      const unit = text.charCodeAt(at);
      if (unit >= WIDE) {
        this.code(WIDE);
        this.code(unit >> 8);
      }
      this.code(unit & 0xff);
    }
    this.code(END_OF_TEXT);
  }

  scalar(value: Scalar | undefined): void {
    this.code(value ? SCALARS[value.type] : END);
    if (value && "text" in value) this.text(value.text);
  }

  digest(): string {
    return this.hash.update(this.buffer.subarray(0, this.length)).digest("hex");
  }
}

function isUnchanged(diff: Diff): boolean {
  if (diff.kind === "hidden" || diff.kind === "unparsed") return diff.kind === "hidden";
  if (diff.op !== "same" || diff.kind === "value") return diff.op === "same";
  return diff.kind === "text" ? diff.lines.every((line) => line.op === "same") : diff.children.every(isUnchanged);
}

/**
 * With `changesOnly`, unchanged values are left out, and so are old ones that give way to an unknown. A document keeps
 * the unchanged parts that say what its change applies to: a policy's path, a statement's resource, a panel's title.
 */
function write(form: Form, diffs: Diff[], changesOnly: boolean, inDocument = false): Form {
  for (const diff of diffs) {
    if (diff.kind === "hidden" || (changesOnly && isUnchanged(diff))) continue;
    form.code(KINDS[diff.kind]);
    if (diff.kind === "unparsed") {
      form.text(diff.lines.join("\n"));
      continue;
    }
    form.code(OPS[diff.op] + (diff.forcesReplacement ? 8 : 0) + (diff.key === null ? 16 : 0) + (diff.notes ? 32 : 0));
    if (diff.key !== null) form.text(diff.key);
    if (diff.notes) form.text(diff.notes.join("\n"));
    const next = diff.kind === "value" ? diff.after : diff.becomes;
    form.scalar(next);

    const givesWay = diff.op === "change" && next?.type === "unknown";
    if (givesWay || diff.op === "same") form.hasContext = true;
    if (changesOnly && givesWay) continue;
    if (diff.kind === "value") form.scalar(diff.before);
    else if (diff.kind !== "text") {
      const keepsItems = inDocument && diff.kind === "list";
      const children = changesOnly && keepsItems ? diff.children.filter((item) => !isUnchanged(item)) : diff.children;
      write(form, children, changesOnly && !keepsItems, inDocument || diff.kind === "json");
    } else {
      for (const line of diff.lines) {
        form.code(OPS[line.op]);
        form.text(line.text);
      }
      form.code(END);
    }
  }
  form.code(END);
  return form;
}

export function hashesOf(diffs: Diff[]): Pick<ChangeHead, "fingerprint" | "shape"> {
  const form = write(new Form(), diffs, false);
  const fingerprint = form.digest();
  return { fingerprint, shape: form.hasContext ? write(new Form(), diffs, true).digest() : fingerprint };
}
