import { counted } from "@/lib/plan/review/wording";
import type { Report, Status } from "./report";

export const STATUS_WORDS: Record<Status, string> = {
  fault: "fault",
  warning: "warning",
  unchecked: "not checked",
  note: "note",
  ok: "ok",
};

/** "No faults" never stands alone while something was not checked. */
export function summaryOf({ fault, warning, unchecked, ok }: Report["counts"]): string {
  const parts = [
    fault > 0 ? counted(fault, "fault") : "No faults",
    warning > 0 && counted(warning, "warning"),
    unchecked > 0 && `${unchecked} not checked`,
    `${ok} passed`,
  ];
  return `${parts.filter(Boolean).join(", ")}.`;
}
