import Link from "next/link";
import type { ReactNode } from "react";
import { Notice } from "@/components/ui/notice";
import { Time } from "@/components/ui/time";
import { Prose } from "@/components/ui/visible-text";
import type { ShownEntry } from "@/lib/audit/entry";
import { kindOf } from "./words";

function sentenceOf(entry: ShownEntry): string {
  const { flag, actor, facts, detail } = entry;
  if (flag) return actor ? `${flag} (${actor.name})` : flag;
  if (!actor) return `${kindOf(entry)[0]}. ${detail ?? ""}`;
  return `Commit ${String(facts.commit).slice(0, 10)} set approvePlan. Its author is ${actor.name} (${actor.id ?? "no address"}).`;
}

/** What the audit trail has to say about a plan that the page's own timeline doesn't. */
export function PlanFlags({ entries }: { entries: ShownEntry[] }): ReactNode {
  const [first] = entries;
  if (!first) return null;
  const isFlagged = entries.some(({ flag }) => flag !== null);
  return (
    <Notice
      tone={isFlagged ? "danger" : "warn"}
      title={isFlagged ? "Flagged in the audit trail" : "Approved outside Countersign"}
    >
      {entries.map((entry) => (
        <p key={entry.hash}>
          <Prose text={sentenceOf(entry)} /> <Time at={entry.at} className="text-xs text-muted" />
        </p>
      ))}
      <Link prefetch={false} href={`/audit?plan=${first.planId}`} className="link self-start">
        This plan's audit trail
      </Link>
    </Notice>
  );
}
