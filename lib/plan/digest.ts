import { createHash } from "node:crypto";
import type { Diff, Scalar } from "./model";

export function sha256(data: string | Uint8Array): string {
  return createHash("sha256").update(data).digest("hex");
}

/** Every free text carries its length, so that no two different trees read the same. */
function counted(text: string | null): string {
  return text === null ? "!" : `${text.length}:${text}`;
}

function scalar(value: Scalar | undefined): string {
  if (!value) return "!";
  return "text" in value ? value.type + counted(value.text) : value.type;
}

/** With `changesOnly`, unchanged values are left out, and so are old ones that give way to an unknown. */
function canonical(diffs: Diff[], changesOnly: boolean): string {
  let form = "";
  for (const diff of diffs) {
    if (diff.kind === "hidden") continue;
    if (diff.kind === "unparsed") {
      form += `(unparsed${counted(diff.lines.join("\n"))})`;
      continue;
    }
    if (changesOnly && diff.op === "same" && diff.kind === "value") continue;

    const next = diff.kind === "value" ? diff.after : diff.becomes;
    let content = "";
    if (changesOnly && next?.type === "unknown") content = "?";
    else if (diff.kind === "value") content = scalar(diff.before);
    else if (diff.kind !== "text") content = canonical(diff.children, changesOnly);
    else for (const { op, text } of diff.lines) if (!changesOnly || op !== "same") content += op + counted(text);
    if (changesOnly && diff.op === "same" && content === "") continue;

    const notes = diff.notes ? counted(diff.notes.join("\n")) : "";
    const forces = diff.forcesReplacement ? "#" : "";
    form += `(${diff.kind}${diff.op}${counted(diff.key)}${forces}${notes}<${content}>${scalar(next)})`;
  }
  return form;
}

export function fingerprintOf(diffs: Diff[]): string {
  return sha256(canonical(diffs, false));
}

export function shapeOf(diffs: Diff[]): string {
  return sha256(canonical(diffs, true));
}
