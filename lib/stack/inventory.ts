import { listAt, textAt } from "@/lib/manifest/data";

/**
 * The resources in a stack's `status.inventory`, one `type.name` a line: one string takes far less memory than a list.
 * The controller records no module and no index. The ids are left out, as some are secrets.
 */
export function inventoryOf(raw: unknown): string {
  const entries = listAt(raw, "status", "inventory", "entries");
  return [...new Set(entries.map((entry) => `${textAt(entry, "t")}.${textAt(entry, "n")}`))].join("\n");
}

/** A full address as the inventory would have it. Anything else stays as it is. */
export function asInInventory(address: string): string {
  return address.replace(/\[("(?:[^"\\]|\\.)*"|\d+)\]/g, "").replace(/^(module\.[^.]+\.)*(data\.)?(?=.)/, "");
}
