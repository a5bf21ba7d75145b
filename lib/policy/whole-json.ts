import { GzipWriter } from "@/lib/plan/gzip-writer";
import { field, items, JsonRange } from "@/lib/syntax/json";

/**
 * A plan for a policy: packed, and with its secrets. The controller prints the plan anew, and leaves out the
 * `"after": null` by which a policy may know a deletion, so that is put back.
 */
export function wholeJson(plan: JsonRange): Uint8Array {
  const lacking = ["resource_changes", "resource_drift"]
    .flatMap((key) => items(field(plan, key)))
    .map((resource) => field(resource, "change"))
    .filter((change) => change instanceof JsonRange)
    .filter((change) => !change.isList && field(change, "after") === undefined)
    .sort((a, b) => a.start - b.start);

  const { bytes } = plan;
  const packed = new GzipWriter(1);
  let from = 0;
  for (const change of lacking) {
    const inside = change.start + 1 - plan.start;
    packed.write(bytes.subarray(from, inside));
    packed.write(Buffer.from(`"after":null${change.size > 0 ? "," : ""}`));
    from = inside;
  }
  packed.write(bytes.subarray(from));
  return packed.done();
}
