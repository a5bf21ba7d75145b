"use client";

import { useQuery } from "@tanstack/react-query";
import { type ReactNode } from "react";
import { api, type ApiError } from "@/components/ui/api";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { LIVE } from "@/components/ui/live";
import { ProblemNotice } from "@/components/ui/problem-notice";
import type { PlanStatus } from "@/lib/review/plan-status";
import { ApprovalBadge } from "./approval-badge";
import { useRules } from "./use-rules";

/** The decision on a plan, and then its progress, live. */
export function ApprovalPanel({ planId }: { planId: string }): ReactNode {
  const { data: plan, error } = useQuery<PlanStatus, ApiError>({
    queryKey: [LIVE, "approval", planId],
    queryFn: () => api(`/plans/${planId}/approval`),
  });
  const rules = useRules(planId, { polls: true });
  // Its code comes beside the answer, which it would wait for anyway. A load that fails must not take the page down.
  const { data: code } = useQuery({
    queryKey: ["approval-body"],
    queryFn: async () => ({ Body: (await import("./approval-body")).ApprovalBody }),
    staleTime: Infinity,
    retry: true,
  });
  const problem = (error ?? rules.error)?.problem;
  return (
    <Card role="region" aria-label="Approval" className="flex min-h-32 flex-col gap-3 p-3">
      <div className="flex items-center justify-between gap-2">
        <h2 className="font-semibold">Approval</h2>
        <span role="status">
          {plan?.unapproved ? (
            <Badge tone="danger">Not approved</Badge>
          ) : plan?.rejection ? (
            <Badge tone="danger">Rejected</Badge>
          ) : (
            plan?.approval && <ApprovalBadge approval={plan.approval} />
          )}
        </span>
      </div>
      {problem && <ProblemNotice problem={problem} />}
      {plan && code ? <code.Body plan={plan} rules={rules.data} /> : !error && <p className="text-muted">Loading…</p>}
    </Card>
  );
}
