import type { ReactNode } from "react";
import { Notice } from "@/components/ui/notice";
import { VisibleText } from "@/components/ui/visible-text";
import type { Requirement } from "@/lib/rules/assess";
import type { Consent } from "@/lib/rules/vote";

/** The part of the approval's form that an emergency adds. */
export function OverrideFields({
  waived,
  onReason,
}: {
  waived: Requirement[];
  onReason(reason: string): void;
}): ReactNode {
  return (
    <Notice tone="danger" title="This sets aside">
      <ul className="list-disc pl-4">
        {waived.map(({ source, text }, index) => (
          <li key={index}>
            <VisibleText text={`${source}: ${text}`} />
          </li>
        ))}
      </ul>
      <label className="flex flex-col gap-1">
        <span>
          <span className="font-medium">Reason</span> (announced with your name, flagged in the audit trail, and written
          into Git)
        </span>
        <textarea
          className="field h-auto py-2"
          rows={2}
          maxLength={2000}
          onChange={(event) => onReason(event.target.value)}
        />
      </label>
    </Notice>
  );
}

export function OverrideNotice({
  override: { by, reason, waived },
}: {
  override: NonNullable<Consent["override"]>;
}): ReactNode {
  return (
    <Notice tone="danger" title="Approved by an emergency override">
      <p className="whitespace-pre-wrap">
        <VisibleText text={`${by.name} set aside ${waived.join(", ")}: ${reason}`} />
      </p>
    </Notice>
  );
}
