import Link from "next/link";
import type { ReactNode } from "react";
import { Notice } from "@/components/ui/notice";
import { Time } from "@/components/ui/time";
import { Prose } from "@/components/ui/visible-text";
import type { UnapprovedView } from "@/lib/monitor/unapproved";
import { counted } from "@/lib/plan/review/wording";
import { MAX_ACKNOWLEDGED } from "@/lib/stack/unapproved";
import { AcknowledgeDialog } from "./acknowledge-dialog";

interface Props {
  /** Of one stack, newest first. */
  applies: UnapprovedView[];
  mayAcknowledge: boolean;
  /** The plan whose page this is. */
  on?: string;
}

function Apply({ apply, on }: { apply: UnapprovedView; on: string | undefined }): ReactNode {
  const { at, detail, planId, approvedPlanId, acknowledgement } = apply;
  return (
    <li className="flex flex-col gap-0.5">
      <p>{detail}</p>
      <p className="flex flex-wrap gap-x-3 text-xs">
        <Time at={at} className="text-muted" />
        {planId === null && <span className="text-muted">Countersign does not have its plan</span>}
        {planId !== null && planId !== on && (
          <Link href={`/plans/${planId}`} prefetch={false} className="link">
            Open its plan
          </Link>
        )}
        {planId !== null && approvedPlanId !== null && planId !== approvedPlanId && (
          <Link href={`/plans/${approvedPlanId}/compare/${planId}`} prefetch={false} className="link">
            Compare it with the approved plan
          </Link>
        )}
      </p>
      {acknowledgement && (
        <p className="text-xs whitespace-pre-wrap text-muted">
          <Prose text={`Acknowledged by ${acknowledgement.by.name}`} /> <Time at={acknowledgement.at} />
          {acknowledgement.note && <Prose text={`: ${acknowledgement.note}`} />}
        </p>
      )}
    </li>
  );
}

export function UnapprovedNotice({ applies, mayAcknowledge, on }: Props): ReactNode {
  const shown = applies.slice(0, MAX_ACKNOWLEDGED);
  const [first] = shown;
  if (!first) return null;
  const ids = shown.filter(({ isOpen }) => isOpen).map(({ id }) => id);
  const title = applies.length === 1 ? "An apply" : counted(applies.length, "apply", "applies");
  return (
    <Notice tone={ids.length > 0 ? "danger" : "warn"} title={`${title} that nobody approved`}>
      <ul className="flex flex-col gap-2">
        {shown.map((apply) => (
          <Apply key={apply.id} apply={apply} on={on} />
        ))}
      </ul>
      {applies.length > shown.length && <p>The earlier ones show once these are acknowledged.</p>}
      {ids.length > 0 && (
        <div>
          {mayAcknowledge ? (
            <AcknowledgeDialog stack={first.stack} ids={ids} />
          ) : (
            <span className="text-xs text-muted">Someone who may approve for this stack can acknowledge it.</span>
          )}
        </div>
      )}
    </Notice>
  );
}
