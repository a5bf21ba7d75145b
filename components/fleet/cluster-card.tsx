import { Check, CircleHelp, LoaderCircle, type LucideIcon, OctagonX } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { STATE_LOOKS } from "@/components/stack/state-badge";
import { Badge, type Tone } from "@/components/ui/badge";
import { Time } from "@/components/ui/time";
import { counted } from "@/lib/plan/review/wording";
import type { ClusterSummary } from "@/lib/fleet/overview";
import type { State } from "@/lib/stack/state";

type WatchState = ClusterSummary["state"];

const WATCH_LOOKS: Record<WatchState, { label: string; tone: Tone; Icon: LucideIcon }> = {
  live: { label: "Live", tone: "good", Icon: Check },
  connecting: { label: "Connecting", tone: "neutral", Icon: LoaderCircle },
  unreachable: { label: "Unreachable", tone: "danger", Icon: OctagonX },
  forbidden: { label: "Not allowed", tone: "danger", Icon: OctagonX },
  absent: { label: "No tofu-controller", tone: "warn", Icon: CircleHelp },
};
const WATCH_WORDS: Record<WatchState, string> = {
  live: "Watched",
  connecting: "Connecting",
  unreachable: "Not answering",
  forbidden: "Countersign's account may not list and watch",
  absent: "Not installed",
};
const WORST_FIRST: State[] = [
  "failed",
  "locked",
  "drifted",
  "deleting",
  "rejected",
  "awaiting-approval",
  "approved",
  "applying",
  "blocked",
  "planning",
  "plan-only",
  "suspended",
  "ready",
];
const FILLS: Record<Tone, string> = {
  neutral: "bg-line-strong",
  accent: "bg-accent",
  good: "bg-good",
  warn: "bg-warn",
  danger: "bg-danger",
};

function States({ cluster: { name, states } }: { cluster: ClusterSummary }): ReactNode {
  const present = WORST_FIRST.flatMap((state) =>
    states[state] ? { state, count: states[state], ...STATE_LOOKS[state] } : [],
  );
  return (
    <>
      <div aria-hidden className="flex h-2 gap-0.5 overflow-hidden rounded-full">
        {present.map(({ state, count, tone }) => (
          <span key={state} style={{ flexGrow: count }} className={`min-w-1 ${FILLS[tone]}`} />
        ))}
      </div>
      <ul className="flex flex-wrap gap-1.5">
        {present.map(({ state, count, label, tone, Icon }) => (
          <li key={state}>
            <Link
              href={`/stacks?${new URLSearchParams({ cluster: name, phase: state })}`}
              prefetch={false}
              className="flex"
            >
              <Badge tone={tone} className="h-6 hover:underline">
                <Icon aria-hidden className="size-3" />
                {count} {label.toLowerCase()}
              </Badge>
            </Link>
          </li>
        ))}
      </ul>
    </>
  );
}

function Watches({ cluster: { kinds, isPartial } }: { cluster: ClusterSummary }): ReactNode {
  const named = (state: string): string[] => kinds.flatMap((one) => (one.state === state ? one.resource : [])).sort();
  const refused = named("forbidden").length;
  return (
    <details className="mt-auto text-xs">
      <summary className="py-1 text-muted">
        {named("live").length} kinds watched{isPartial && " in chosen namespaces"}
        {refused > 0 && `, ${refused} not allowed`}
      </summary>
      <dl className="mt-1 flex flex-col gap-1.5">
        {Object.entries(WATCH_WORDS).map(
          ([state, words]) =>
            named(state).length > 0 && (
              <div key={state}>
                <dt className="font-medium">{words}</dt>
                <dd className="font-mono wrap-anywhere text-muted">{named(state).join(", ")}</dd>
              </div>
            ),
        )}
      </dl>
    </details>
  );
}

export function ClusterCard({ cluster }: { cluster: ClusterSummary }): ReactNode {
  const { name, state, knownAt, stacks, workspaces } = cluster;
  const { label, tone, Icon } = WATCH_LOOKS[state];
  const linked = (count: number, noun: string, filter: Record<string, string> = {}): ReactNode => (
    <Link href={`/stacks?${new URLSearchParams({ cluster: name, ...filter })}`} prefetch={false} className="link">
      {counted(count, noun)}
    </Link>
  );
  return (
    <section aria-label={name} className="flex flex-col gap-3 rounded-lg border bg-surface p-4">
      <div className="flex items-start justify-between gap-2">
        <h2 className="text-base font-semibold wrap-anywhere">{name}</h2>
        <Badge tone={tone}>
          <Icon aria-hidden className="size-3" />
          {label}
        </Badge>
      </div>
      <p className="text-muted">
        {stacks > 0 ? linked(stacks, "stack") : "No stacks to show"}
        {workspaces > 0 && <> and {linked(workspaces, "HashiCorp workspace", { kind: "workspace" })}</>}
        {knownAt !== null && state !== "absent" && (
          <>
            , last known <Time at={knownAt} />
          </>
        )}
      </p>
      {stacks > 0 && <States cluster={cluster} />}
      <Watches cluster={cluster} />
    </section>
  );
}
