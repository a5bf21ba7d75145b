import type { ReactNode } from "react";
import { DraftField } from "@/components/ui/draft-field";
import type { Draft } from "@/components/ui/drafts";
import { Notice } from "@/components/ui/notice";
import { Prose, VisibleText } from "@/components/ui/visible-text";
import type { Requirement } from "@/lib/rules/assess";
import type { Consent } from "@/lib/rules/vote";

/** The part of the approval's form that an emergency adds. */
export function OverrideFields({ waived, reason }: { waived: Requirement[]; reason: Draft }): ReactNode {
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
        <DraftField draft={reason} rows={2} maxLength={2000} />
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
        <Prose text={`${by.name} set aside ${waived.join(", ")}: ${reason}`} />
      </p>
    </Notice>
  );
}
