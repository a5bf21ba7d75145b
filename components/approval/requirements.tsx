import clsx from "clsx";
import { Check, CircleDashed, type LucideIcon, OctagonAlert, Siren } from "lucide-react";
import type { ReactNode } from "react";
import { Time } from "@/components/ui/time";
import { Prose, VisibleText } from "@/components/ui/visible-text";
import type { RulesView, VoteView } from "@/lib/approval/rules-view";
import { hashOf } from "@/lib/plan/review/entry";
import type { Requirement } from "@/lib/rules/assess";
import { blocks, describeReport, type PolicyReport } from "@/lib/rules/report";

const LOOKS: Record<Requirement["state"], [label: string, Icon: LucideIcon, colour: string]> = {
  met: ["Met", Check, "text-good"],
  missing: ["Missing", CircleDashed, "text-warn"],
  blocked: ["Blocked", OctagonAlert, "text-danger"],
  overridden: ["Overridden", Siren, "text-danger"],
};
const MAX_LINKS = 5;

function Addresses({ addresses }: { addresses: string[] }): ReactNode {
  return (
    <>
      {addresses.slice(0, MAX_LINKS).map((address) => (
        <a key={address} href={hashOf({ anchor: address })} className="link block w-fit font-mono text-xs">
          <VisibleText text={address} />
        </a>
      ))}
      {addresses.length > MAX_LINKS && <p className="text-xs text-muted">and {addresses.length - MAX_LINKS} more</p>}
    </>
  );
}

function Findings({ report }: { report: PolicyReport }): ReactNode {
  const { findings, denials, warnings, sawPlaceholders } = report;
  const total = denials + warnings;
  return (
    <>
      {total > 0 && (
        <details open={total <= 3}>
          <summary className="text-xs text-muted">
            {findings.length < total ? `The first ${findings.length} of its ${total} findings` : "Its findings"}
          </summary>
          <ul
            tabIndex={0}
            aria-label={`Findings of ${report.policy}`}
            className="mt-1 flex max-h-64 flex-col gap-1.5 overflow-y-auto"
          >
            {findings.map(({ level, message, addresses }, index) => (
              <li key={index} className="text-xs">
                <span className={clsx("font-medium", level === "deny" ? "text-danger" : "text-warn")}>
                  {level === "deny" ? "Denial" : "Warning"}:
                </span>{" "}
                <VisibleText text={message} />
                <Addresses addresses={addresses} />
              </li>
            ))}
          </ul>
        </details>
      )}
      {sawPlaceholders && <p className="text-xs text-muted">It could not check the plan&apos;s sensitive values.</p>}
    </>
  );
}

function Item({ requirement, report }: { requirement: Requirement; report?: PolicyReport }): ReactNode {
  const { kind, source, state, text, addresses } = requirement;
  const [label, Icon, colour] = LOOKS[state];
  return (
    <li className="flex gap-2">
      <Icon role="img" aria-label={label} className={clsx("mt-0.5 size-4 shrink-0", colour)} />
      <div className="min-w-0 flex-1 wrap-anywhere">
        <p>
          <VisibleText text={report?.denials ? "The policy denies this plan." : text} />{" "}
          <span className="inline-block text-xs text-muted">
            {kind === "policy" ? "Policy" : "Rule"} {source}
          </span>
        </p>
        <Addresses addresses={addresses} />
        {report && <Findings report={report} />}
      </div>
    </li>
  );
}

function asRequirement(report: PolicyReport): Requirement {
  const state = blocks(report) ? "blocked" : "met";
  return { kind: "policy", source: report.policy, state, text: describeReport(report), addresses: [], overriders: [] };
}

function Voter({ vote: { by, at, isYours, objections } }: { vote: VoteView }): ReactNode {
  return (
    <li className="wrap-anywhere">
      <span title={by.username} className="font-medium">
        <Prose text={by.name} />
      </span>
      {isYours && " (you)"} voted <Time at={at} />.
      {objections.map((why) => (
        <p key={why} className="text-xs text-warn">
          <VisibleText text={why} />
        </p>
      ))}
    </li>
  );
}

/** What the rules ask for and who has voted. Once the plan is decided, what its policies said. */
export function Requirements({ rules: { requirements, policies, votes, automatic } }: { rules: RulesView }): ReactNode {
  const shown = requirements.length > 0 ? requirements : policies.map(asRequirement);
  return (
    <>
      {shown.length > 0 && (
        <ul aria-label="Rules" className="flex flex-col gap-2">
          {shown.map((one, index) => (
            <Item key={index} requirement={one} report={policies.find(({ policy }) => policy === one.source)} />
          ))}
        </ul>
      )}
      {votes.length > 0 && (
        <ul aria-label="Votes" className="flex flex-col gap-1 rounded-md bg-sunken px-2.5 py-2">
          {votes.map((vote) => (
            <Voter key={vote.by.username} vote={vote} />
          ))}
        </ul>
      )}
      {automatic && (
        <p className="wrap-anywhere text-muted">
          <VisibleText text={automatic} />
        </p>
      )}
    </>
  );
}
