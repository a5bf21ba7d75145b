import type { ReactNode } from "react";
import { Badge, type Tone } from "@/components/ui/badge";
import { Time } from "@/components/ui/time";
import { VisibleText } from "@/components/ui/visible-text";
import type { Troubles } from "@/lib/troubleshooting/troubles";
import type { Holder } from "@/lib/stack/trouble/lock";

const HOLDERS: Record<Holder["state"], { label: string; tone: Tone; next: string }> = {
  running: {
    label: "Still running",
    tone: "warn",
    next: "Wait for it, and read its log. Releasing the lock under it can damage the state.",
  },
  gone: {
    label: "Its pod is gone",
    tone: "neutral",
    next: "Unless a cluster that Countersign doesn't watch runs this stack too, or the pod was deleted by force, the lock was left behind: release it.",
  },
  unknown: { label: "Not known", tone: "warn", next: "Release the lock only once you know that it has stopped." },
};

export function LockFacts({ lock }: { lock: NonNullable<Troubles["lock"]> }): ReactNode {
  const { label, tone, next } = HOLDERS[lock.holder.state];
  const text = (value: string | null): ReactNode => (value === null ? "Not given" : <VisibleText text={value} />);
  return (
    <>
      <dl className="grid grid-cols-[auto_minmax(0,1fr)] gap-x-4 gap-y-1.5 rounded-md border bg-surface px-3 py-2 [&_dt]:text-muted">
        <dt>Held by</dt>
        <dd className="font-mono text-xs leading-5">{text(lock.who)}</dd>
        <dt>Taken</dt>
        <dd>
          {lock.createdAt ? <Time at={lock.createdAt} /> : "At a time that it doesn't give"}
          {lock.operation && <VisibleText text={`, to ${lock.operation}`} />}
        </dd>
        <dt>Holder</dt>
        <dd>
          <Badge tone={tone} className="max-sm:whitespace-normal mr-2">
            {label}
          </Badge>
          <VisibleText text={lock.holder.detail} />
        </dd>
        <dt>Lock</dt>
        <dd className="font-mono text-xs leading-5">{text(lock.id)}</dd>
      </dl>
      <p>{next}</p>
    </>
  );
}
