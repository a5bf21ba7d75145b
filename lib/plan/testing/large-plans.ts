import { createHash } from "node:crypto";

const hash = (seed: string): string => createHash("sha1").update(seed).digest("hex");

function textOf(updates: [name: string, body: string][]): string {
  const blocks = updates.map(
    ([name, body]) =>
      `  # example_record.${name} will be updated in-place\n  ~ resource "example_record" "${name}" {\n${body}\n    }\n`,
  );
  const summary = `Plan: 0 to add, ${updates.length} to change, 0 to destroy.`;
  return `\nOpenTofu will perform the following actions:\n\n${blocks.join("\n")}\n${summary}\n`;
}

/** Updates `r0` and on, of which no two are alike. The odd ones differ from one `version` to the next. */
export function manyUpdates(count: number, version: number = 1): string {
  return textOf(
    Array.from({ length: count }, (_, n) => [
      `r${n}`,
      `        id      = "${hash(`id ${n}`)}"
        name    = "host-${n}.example.com"
      ~ records = [
          - "10.0.${n >> 8}.${n & 255}",
          + "10.${n % 2 ? version : 99}.${n >> 8}.${n & 255}",
        ]
      ~ ttl     = 300 -> ${600 + n}
        # (4 unchanged attributes hidden)`,
    ]),
  );
}

/** One update of `blob`, whose old and new value have `bytes` together. */
export function oneLargeValue(bytes: number, version: number = 1): string {
  const blob = (of: number): string => Array.from({ length: bytes / 80 }, (_, n) => hash(`${of} ${n}`)).join("");
  return textOf([["blob", `      ~ content = "${blob(0)}" -> "${blob(version)}"`]]);
}
