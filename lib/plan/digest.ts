import { createHash } from "node:crypto";
import type { Op } from "@/lib/syntax/line";
import type { ChangeHead, Diff, GroupDiff, Scalar } from "./model";
import { isRun } from "@/lib/syntax/runs";
import { unitAt } from "@/lib/syntax/unit-at";

// Digests are archived and name plans: these codes must never change. A switch finds them faster than a table does.
function kindCode(kind: Exclude<Diff["kind"], "hidden">): number {
  switch (kind) {
    case "value":
      return 1;
    case "text":
      return 2;
    case "object":
      return 3;
    case "list":
      return 4;
    case "block":
      return 5;
    case "json":
      return 6;
    case "unparsed":
      return 7;
  }
}

function opCode(op: Op): number {
  return op === "add" ? 1 : op === "remove" ? 2 : op === "change" ? 3 : 4;
}

function scalarCode(type: Scalar["type"]): number {
  return type === "string" ? 1 : type === "literal" ? 2 : type === "unknown" ? 3 : 4;
}

const END = 0;
const END_OF_TEXT = 0xff;
const WIDE = 0xfe;
const NOT_NARROW = /[\u00fe-\uffff]/;
/** Up to this length, copying a text unit by unit is quicker than a call into Node. */
const SHORT = 32;

/** One form is written at a time, so all can use it. */
const BUFFER = Buffer.alloc(1 << 16);

/** Feeds a hash through a buffer: building a string of the tree first takes longer than parsing the plan did. */
class Form {
  private readonly hash = createHash("sha256");
  private readonly buffer = BUFFER;
  private length = 0;
  /** How many bytes have left the buffer. */
  private hashed = 0;
  /** Where in the buffer each group stands. */
  private readonly spans = new Map<GroupDiff, { start: number; end: number }>();
  /** Whether anything was written that a shape leaves out. */
  hasContext = false;

  code(code: number): void {
    if (this.length === this.buffer.length) {
      this.hash.update(this.buffer);
      this.hashed += this.length;
      this.length = 0;
      this.spans.clear();
    }
    this.buffer[this.length++] = code;
  }

  text(text: string): void {
    const { buffer } = this;
    const size = text.length;
    let { length } = this;
    // A plain text goes straight into the buffer.
    if (length + size < buffer.length) {
      let at = 0;
      if (size > SHORT && !NOT_NARROW.test(text)) length += at = buffer.write(text, length, "latin1");
      for (let unit; at < size && (unit = unitAt(text, at)) < WIDE; at++) buffer[length++] = unit;
      if (at === size) {
        buffer[length] = END_OF_TEXT;
        this.length = length + 1;
        return;
      }
    }
    for (let at = 0; at < size; at++) {
      const unit = unitAt(text, at);
      if (unit >= WIDE) {
        this.code(WIDE);
        this.code(unit >> 8);
      }
      this.code(unit & 0xff);
    }
    this.code(END_OF_TEXT);
  }

  scalar(value: Scalar | undefined): void {
    this.code(value ? scalarCode(value.type) : END);
    if (value && "text" in value) this.text(value.text);
  }

  /** A group's children, whole. The parser gives repeated blocks as one object, whose bytes can be copied. */
  children(group: GroupDiff): void {
    const { length: start, hashed } = this;
    const span = this.spans.get(group);
    if (span && start + span.end - span.start <= this.buffer.length) {
      this.buffer.copyWithin(start, span.start, span.end);
      this.length += span.end - span.start;
      return;
    }
    write(this, group.children, false);
    if (this.hashed === hashed) this.spans.set(group, { start, end: this.length });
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
 * With `changesOnly`, unchanged values are left out, and so are old ones that give way to an unknown. A changed block or
 * list item keeps the unchanged parts that say what its change applies to: a variable's name, a panel's title.
 */
function write(form: Form, diffs: Diff[], changesOnly: boolean): Form {
  for (const diff of diffs) {
    if (diff.kind === "hidden" || (changesOnly && isUnchanged(diff))) continue;
    form.code(kindCode(diff.kind));
    if (diff.kind === "unparsed") {
      form.text(diff.lines.join("\n"));
      continue;
    }
    form.code(
      opCode(diff.op) + (diff.forcesReplacement ? 8 : 0) + (diff.key === null ? 16 : 0) + (diff.notes ? 32 : 0),
    );
    if (diff.key !== null) form.text(diff.key);
    if (diff.notes) form.text(diff.notes.join("\n"));
    const next = diff.kind === "value" ? diff.after : diff.becomes;
    form.scalar(next);

    const givesWay = diff.op === "change" && next?.type === "unknown";
    if (givesWay || diff.op === "same") form.hasContext = true;
    if (changesOnly && givesWay) continue;
    if (diff.kind === "value") form.scalar(diff.before);
    else if (diff.kind === "text") {
      for (const line of diff.lines) {
        for (const text of isRun(line) ? line.text.split("\n") : [line.text]) {
          form.code(opCode(line.op));
          form.text(text);
        }
      }
      form.code(END);
    } else if (!changesOnly || diff.kind === "block") form.children(diff);
    else if (diff.kind === "list") {
      const changed = diff.children.filter((item) => !isUnchanged(item));
      write(form, changed, false);
    } else write(form, diff.children, true);
  }
  form.code(END);
  return form;
}

export function hashesOf(diffs: Diff[]): Pick<ChangeHead, "fingerprint" | "shape"> {
  const form = write(new Form(), diffs, false);
  const fingerprint = form.digest();
  return { fingerprint, shape: form.hasContext ? write(new Form(), diffs, true).digest() : fingerprint };
}
