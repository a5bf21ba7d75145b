import { createHmac } from "node:crypto";
import {
  built,
  entries,
  field,
  identityOf,
  isLeaf,
  items,
  type Json,
  type Lazy,
  printJson,
  textField,
} from "@/lib/syntax/json";
import { isUneventful } from "@/lib/syntax/json-resource";
import type { Reads } from "./plan-values";
import type { Unshown } from "./unshown";

export interface Sealed {
  seal: string;
  /** A short HMAC of each change, by its address. It says where two plans differ, also when only a secret does. */
  parts: Record<string, string>;
}

/** A seal is good for one object in one cluster, so equal seals say nothing of another stack's secrets. */
export interface Subject {
  cluster: string;
  uid: string;
}

/**
 * A preview's plan, sealed as if its stack had made it. Anyone can make an object that is named like a preview, so this
 * is never shown, and compared only once someone has approved that preview and its pull request is merged.
 */
export interface AsPrimary extends Sealed {
  uid: string;
}

const PART_LENGTH = 16;

/** Keys are sorted, and so is `replace_paths`, which OpenTofu prints from a set. */
function canonical(value: Json, isSet = false, depth = 0): string {
  if (typeof value !== "object" || value === null || isLeaf(value)) return printJson(value);
  if (Array.isArray(value)) {
    const printed = value.map((item) => canonical(item, false, depth + 1));
    return `[${(isSet ? printed.sort() : printed).join()}]`;
  }
  const printed = [...value].map(
    ([key, item]) => `${JSON.stringify(key)}:${canonical(item, depth === 1 && key === "replace_paths", depth + 1)}`,
  );
  return `{${printed.sort().join()}}`;
}

function addressOf(resource: Lazy | undefined): string {
  const deposed = textField(resource, "deposed");
  return `${textField(resource, "address") ?? ""}${deposed ? ` (deposed ${deposed})` : ""}`;
}

/** All that an apply would do. The time, the prior state, drift that it leaves alone and unused inputs are no part. */
export function changesOf(plan: Lazy): [address: string, change: Lazy][] {
  const isChanged = (output: Lazy): boolean => printJson(built(field(output, "actions")) ?? null) !== '["no-op"]';
  return [
    ...items(field(plan, "resource_changes"))
      .filter((resource) => !isUneventful(resource))
      .map((resource): [string, Lazy] => [addressOf(resource), resource]),
    ...entries(field(plan, "output_changes"))
      .filter(([, output]) => isChanged(output))
      .map(([name, output]): [string, Lazy] => [`output.${name}`, output]),
    // Actions run in the order given.
    ...items(field(plan, "action_invocations")).map((action, index): [string, Lazy] => [
      `${addressOf(action)} (action ${index + 1})`,
      action,
    ]),
  ];
}

/**
 * Seals the changes of an unmasked JSON plan, and what the apply goes by besides. Seals are in Git and name plans:
 * this form must never change.
 */
export function sealOf(plan: Lazy, { byChange, byProvider }: Unshown, { cluster, uid }: Subject, key: string): Sealed {
  const mac = (...texts: string[]): string =>
    createHmac("sha256", key)
      .update(JSON.stringify([cluster, uid, ...texts]))
      .digest("hex");
  // Many changes can read the same large value.
  const known = new Map<string | Reads, string>();
  const once = (of: string | Reads, compute: () => string): string =>
    known.get(of) ?? known.set(of, compute()).get(of) ?? "";
  const macOfReads = (reads: Reads): string =>
    once(reads, () =>
      mac("reads", ...[...reads].map(([name, value]) => once(name, () => mac("read", name, canonical(value)))).sort()),
    );

  const macs = changesOf(plan).map(([address, change]) => {
    const reads = byChange.get(identityOf(change)) ?? [];
    return [address, mac("change", address, canonical(built(change)), ...reads.map(macOfReads).sort())] as const;
  });
  for (const [address, reads] of byProvider) macs.push([address, mac("provider", address, macOfReads(reads))]);
  const whole = macs.map(([, part]) => part).sort();
  return {
    // The prefix names the form, and keeps YAML from reading the digits as a number.
    seal: `v1-${mac("plan", whole.join())}`,
    parts: Object.fromEntries(macs.map(([address, part]) => [address, part.slice(0, PART_LENGTH)])),
  };
}

/** The addresses whose changes are not the same in both. */
export function differingAddresses(a: Sealed["parts"], b: Sealed["parts"]): string[] {
  return [...new Set([...Object.keys(a), ...Object.keys(b)])].filter((address) => a[address] !== b[address]).sort();
}
