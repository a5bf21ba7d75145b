import { Check, Hourglass, LoaderCircle, type LucideIcon, Minus, OctagonX, Stamp } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { Badge, type Tone } from "@/components/ui/badge";
import { Notice } from "@/components/ui/notice";
import { Prose } from "@/components/ui/visible-text";
import { changePath } from "@/lib/change-path";
import type { Step } from "@/lib/change/page";
import { listed } from "@/lib/plan/review/wording";

const LOOKS: Record<Step["kind"], [Tone, LucideIcon]> = {
  trouble: ["danger", OctagonX],
  "to-review": ["accent", Stamp],
  "under-way": ["accent", LoaderCircle],
  "to-come": ["neutral", Hourglass],
  done: ["good", Check],
  left: ["neutral", Minus],
};

export function StepBadge({ kind, words, count }: Pick<Step, "kind" | "words"> & { count?: number }): ReactNode {
  const [tone, Icon] = LOOKS[kind];
  return (
    <Badge tone={tone} className="max-w-full whitespace-normal!">
      <Icon aria-hidden className="size-3 shrink-0" />
      {count === undefined ? words.charAt(0).toUpperCase() + words.slice(1) : `${count} ${words}`}
    </Badge>
  );
}

const FIRST_NAMED = 3;

/** How the change reaches the stack, and what the stack comes after. */
export function reachOf({ stack, by, isCertain, life, dependsOn }: Step): string {
  const names = dependsOn.map(({ namespace, name }) => (namespace === stack.namespace ? name : `${namespace}/${name}`));
  const rest = names.splice(FIRST_NAMED).length;
  const after = names.length > 0 ? ` Depends on ${listed(rest > 0 ? [...names, `${rest} more`] : names)}.` : "";
  if (life) return `${life === "added" ? "Adds" : "Removes"} the stack.${after}`;
  if (by.includes("dependency")) return `Its inputs may change.${after}`;
  return (isCertain ? `Changes its ${listed(by)}.` : "It may read a file that changes.") + after;
}

export const holdsOthers = ({ later, earlier, holdsOtherRepository }: Step): boolean =>
  later !== null || earlier !== null || holdsOtherRepository;

export function OtherCommits({ step, repository }: { step: Step; repository: string }): ReactNode {
  if (!holdsOthers(step)) return null;
  const commits = (title: string, list: Step["later"]): ReactNode =>
    list && (
      <div>
        <p>{list.length > 0 ? `${title}, the newest first:` : `${title}, which can't be told commit by commit.`}</p>
        <ul>
          {list.map(({ sha, subject, author }) => (
            <li key={sha}>
              <Link href={changePath(repository, sha)} prefetch={false} className="link font-mono text-xs">
                {sha.slice(0, 7)}
              </Link>{" "}
              <Prose text={subject} />{" "}
              <span className="text-xs text-muted">
                · <Prose text={author} />
              </span>
            </li>
          ))}
        </ul>
      </div>
    );
  return (
    <Notice tone="warn" title={`This ${step.plan ? "plan" : "run"} holds other commits too`}>
      {commits("Later changes to this stack", step.later)}
      {commits("Earlier changes that had not been applied", step.earlier)}
      {step.holdsOtherRepository && <p>A change from the stack&apos;s other repository.</p>}
      {step.kind === "to-review" && <p>Approving it applies them all.</p>}
    </Notice>
  );
}
