import type { Action, ChangeHead } from "@/lib/plan/model";

/** From the gravest down. */
export const ACTION_WORDS: Record<Action, { sign: string; verb: string }> = {
  delete: { sign: "−", verb: "Destroy" },
  replace: { sign: "±", verb: "Replace" },
  update: { sign: "~", verb: "Update" },
  create: { sign: "+", verb: "Create" },
  forget: { sign: "·", verb: "Forget" },
  invoke: { sign: "!", verb: "Invoke" },
  import: { sign: "←", verb: "Import" },
  move: { sign: "→", verb: "Move" },
  read: { sign: "<", verb: "Read" },
};

export const ACTIONS = Object.keys(ACTION_WORDS) as readonly Action[];

/** A whole number, as in 1,234. `toLocaleString` would hold up a page's start while the browser loads its locale data. */
export function grouped(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function counted(count: number, one: string, many: string = `${one}s`): string {
  return `${grouped(count)} ${count === 1 ? one : many}`;
}

export function listed(parts: string[]): string {
  return parts.length < 2 ? parts.join("") : `${parts.slice(0, -1).join(", ")} and ${parts.at(-1)}`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** All that a change's head says besides its address and action. */
export function notesOn(change: ChangeHead): string[] {
  const { forcedBy, replaceOrder, movedFrom, imported, deposed } = change;
  const source = typeof imported?.id === "string" ? JSON.stringify(imported.id) : imported?.identity;
  const saysTainted = change.reasons.some((reason) => reason.includes("tainted"));
  const notes = [
    forcedBy?.length && `forced by ${forcedBy.join(", ")}`,
    ...change.reasons,
    change.tainted && !saysTainted && "tainted",
    deposed !== undefined && `deposed object ${deposed}`,
    replaceOrder === "destroy-first" && "destroyed first, then created",
    replaceOrder === "create-first" && "created first, then destroyed",
    movedFrom !== undefined && `moved from ${movedFrom}`,
    imported && (source === undefined ? "imported" : `imported from ${source}`),
    change.action === "forget" && "leaves the state, and is not destroyed",
  ];
  return notes.filter((note) => typeof note === "string");
}

/** Controls, direction overrides and other characters that can't be seen, as escapes. Tabs and line feeds stay. */
export function escapeInvisible(text: string): string {
  return text.replace(/[^\P{Cc}\t\n]|[\p{Cf}\p{Zl}\p{Zp}]/gu, (character) => {
    const code = character.codePointAt(0) ?? 0;
    return code > 0xffff ? `\\U${code.toString(16).padStart(8, "0")}` : `\\u${code.toString(16).padStart(4, "0")}`;
  });
}
