"use client";

import clsx from "clsx";
import { OctagonAlert, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { VisibleText } from "@/components/ui/visible-text";
import type { RulesView } from "@/lib/approval/rules-view";
import { useRules } from "./use-rules";

const MAX_SHOWN = 20;

interface Finding {
  blocks: boolean;
  label: string;
  message: string;
}

function findingsOn({ requirements, policies }: RulesView, wanted: Set<string>): Finding[] {
  const isHere = ({ addresses }: { addresses: string[] }): boolean => addresses.some((one) => wanted.has(one));
  const protections = requirements
    .filter(isHere)
    .map(({ source }) => ({ blocks: true, label: `Blocked by rule ${source}`, message: "It may never be destroyed." }));
  const said = policies.flatMap(({ policy, findings }) =>
    findings.filter(isHere).map(({ level, message }) => {
      const blocks = level === "deny";
      return { blocks, label: `${blocks ? "Denied by" : "Warning from"} policy ${policy}`, message };
    }),
  );
  return [...protections, ...said].sort((a, b) => Number(b.blocks) - Number(a.blocks));
}

/** What rules and policies say of one resource, or of those that are folded into one card. */
export function PolicyFindings({ planId, address }: { planId: string; address: string | string[] }): ReactNode {
  const { data } = useRules(planId);
  const findings = data ? findingsOn(data, new Set([address].flat())) : [];
  if (findings.length === 0) return null;
  return (
    <ul aria-label="Rules and policies" className="flex flex-col">
      {findings.slice(0, MAX_SHOWN).map(({ blocks, label, message }, index) => {
        const Icon = blocks ? OctagonAlert : TriangleAlert;
        return (
          <li key={index} className={clsx("flex gap-2 border-t px-3 py-2", blocks ? "bg-danger-soft" : "bg-warn-soft")}>
            <Icon aria-hidden className={clsx("mt-0.5 size-4 shrink-0", blocks ? "text-danger" : "text-warn")} />
            <p className="min-w-0 wrap-anywhere">
              <span className="font-medium">{label}:</span> <VisibleText text={message} />
            </p>
          </li>
        );
      })}
      {findings.length > MAX_SHOWN && (
        <li className="border-t px-3 py-2 text-muted">
          {findings.length - MAX_SHOWN} more are listed in the approval panel.
        </li>
      )}
    </ul>
  );
}
