import { Check, CircleHelp, Info, type LucideIcon, OctagonAlert, TriangleAlert } from "lucide-react";
import Link from "next/link";
import { Fragment, type ReactNode } from "react";
import { Badge, type Tone } from "@/components/ui/badge";
import { Snippet } from "@/components/ui/snippet";
import { VisibleText } from "@/components/ui/visible-text";
import type { Affected, Finding, Status } from "@/lib/doctor/report";
import { counted } from "@/lib/plan/review/wording";
import { stackKey, stackPath } from "@/lib/stack/ref";

const SET_UP = "/set-up";
const OPEN_UP_TO = 3;
const LOOKS: Record<Status, { tone: Tone; Icon: LucideIcon }> = {
  fault: { tone: "danger", Icon: OctagonAlert },
  warning: { tone: "warn", Icon: TriangleAlert },
  unchecked: { tone: "accent", Icon: CircleHelp },
  note: { tone: "neutral", Icon: Info },
  ok: { tone: "good", Icon: Check },
};

/** The same words are printed at a terminal, where backticks mark what is typed. */
function Words({ text }: { text: string }): ReactNode {
  return text.split(/`([^`\n]+)`/).map((part, index) => (
    <Fragment key={index}>
      {index % 2 === 0 ? (
        <VisibleText text={part} />
      ) : (
        <code className="rounded bg-sunken px-1 font-mono text-xs">
          <VisibleText text={part} />
        </code>
      )}
    </Fragment>
  ));
}

function Cause({ detail }: { detail: string | undefined }): ReactNode {
  return (
    detail && (
      <p className="whitespace-pre-line text-muted">
        <Words text={detail} />
      </p>
    )
  );
}

function StackRow({ stack }: { stack: Affected }): ReactNode {
  return (
    <li className="flex flex-col gap-1">
      <Link href={stackPath(stack)} prefetch={false} className="self-start py-0.5 text-accent underline">
        {stackKey(stack)}
      </Link>
      <Cause detail={stack.detail} />
      {stack.snippet && <Snippet {...stack.snippet} />}
    </li>
  );
}

function Stacks({ count, items }: NonNullable<Finding["stacks"]>): ReactNode {
  const list = (
    <ul className="flex flex-col gap-1.5 border-l pl-3">
      {items.map((stack) => (
        <StackRow key={stackKey(stack)} stack={stack} />
      ))}
      {count > items.length && (
        <li className="text-muted">
          <Words text={`And ${counted(count - items.length, "other")}, which \`countersign doctor --json\` lists.`} />
        </li>
      )}
    </ul>
  );
  if (count <= OPEN_UP_TO) return list;
  return (
    <details>
      <summary className="cursor-pointer py-0.5 text-muted hover:text-ink">Which stacks</summary>
      <div className="mt-1.5">{list}</div>
    </details>
  );
}

export function FindingRow({
  finding: { status, title, detail, fix, snippet, stacks },
}: {
  finding: Finding;
}): ReactNode {
  const { tone, Icon } = LOOKS[status];
  return (
    <li className="grid grid-cols-1 items-start gap-x-3 gap-y-1.5 px-3 py-2.5 sm:grid-cols-[6.5rem_minmax(0,1fr)]">
      <Badge tone={tone} className="justify-self-start">
        <Icon aria-hidden className="size-3" />
        {status === "unchecked" ? "not checked" : status}
      </Badge>
      <div className="flex min-w-0 flex-col gap-1.5 wrap-anywhere">
        <p className={status === "ok" ? "text-muted" : "font-medium"}>
          {stacks && `${counted(stacks.count, "stack")}: `}
          <Words text={title} />
        </p>
        <Cause detail={detail} />
        {stacks && stacks.items.length > 0 && <Stacks {...stacks} />}
        {fix && (
          <p>
            <span className="font-medium">Fix:</span> <Words text={fix} />{" "}
            {fix.includes(SET_UP) && (
              <Link href={SET_UP} prefetch={false} className="text-accent underline">
                Set stacks up
              </Link>
            )}
          </p>
        )}
        {snippet && <Snippet {...snippet} />}
      </div>
    </li>
  );
}
