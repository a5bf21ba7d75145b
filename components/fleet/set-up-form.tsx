"use client";

import { type ReactNode } from "react";
import { ACTION_WORDS } from "@/components/stack/action-words";
import { RequestedChange } from "@/components/stack/requested-change";
import { StackName } from "@/components/stack/stack-name";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { useKept } from "@/components/ui/drafts";
import { VisibleText } from "@/components/ui/visible-text";
import { useIsReady } from "@/components/ui/when-ready";
import { counted } from "@/lib/plan/review/wording";
import type { SetUpItem } from "@/lib/fleet/stacks";
import { APPROVAL_ROUTES, type ApprovalRoute, type StackAction } from "@/lib/stack/actions";
import { refOf, stackKey } from "@/lib/stack/ref";
import { SetUpDialog } from "./set-up-dialog";

const ROUTES: Record<ApprovalRoute, [label: string, effect: string]> = {
  branch: [
    "The approvals branch",
    "After this change, a click applies a plan, and the manifests' branch never moves for it.",
  ],
  "in-place": ["The manifest", "Each approval is a change to the stack's manifest, which is reviewed like any other."],
};

function RouteChoice({ route, choose }: { route: ApprovalRoute; choose: (route: ApprovalRoute) => void }): ReactNode {
  const isReady = useIsReady();
  return (
    <fieldset className="flex flex-col gap-1.5" disabled={!isReady}>
      <legend className="mb-1.5 font-medium">Where approvals go</legend>
      {APPROVAL_ROUTES.map((one) => (
        <label key={one} className="flex max-w-prose items-start gap-2.5">
          <input
            type="radio"
            name="route"
            className="mt-0.5 size-4 shrink-0 accent-accent"
            checked={route === one}
            onChange={() => choose(one)}
          />
          <span>
            {ROUTES[one][0]}. <span className="text-muted">{ROUTES[one][1]}</span>
          </span>
        </label>
      ))}
    </fieldset>
  );
}

export function SetUpForm({ stacks }: { stacks: SetUpItem[] }): ReactNode {
  const [leftOut = [], setLeftOut] = useKept<string[]>("set-up:left-out");
  const isReady = useIsReady();
  const [route = "branch", setRoute] = useKept<ApprovalRoute>("set-up:route");
  const needsOf = (stack: SetUpItem): StackAction[] => (route === "branch" ? stack.needs : stack.needsInPlace);
  const canChoose = (stack: SetUpItem): boolean =>
    stack.mayApprove && !stack.waits && (stack.change?.state ?? "closed") === "closed" && needsOf(stack).length > 0;
  const isChosen = (stack: SetUpItem): boolean => canChoose(stack) && !leftOut.includes(stackKey(stack));
  const choose = (key: string, isIn: boolean): void =>
    setLeftOut(isIn ? leftOut.filter((other) => other !== key) : [...leftOut, key]);
  const chosen = stacks.filter(isChosen).map(refOf);

  return (
    <>
      {stacks.some(({ needs }) => needs.includes("approvals-branch")) && (
        <RouteChoice route={route} choose={setRoute} />
      )}
      {stacks.filter(canChoose).length > 1 && (
        <Button
          size="small"
          className="self-start"
          disabled={!isReady}
          onClick={() => setLeftOut(chosen.length > 0 ? stacks.map(stackKey) : [])}
        >
          {chosen.length > 0 ? "Choose none" : "Choose all"}
        </Button>
      )}
      <Card>
        <ul className="divide-y">
          {stacks.map((stack) => (
            <li key={stackKey(stack)} className="flex flex-wrap items-center gap-x-3 gap-y-1.5 px-3 py-2.5">
              <label className="flex min-w-0 items-center gap-2.5">
                <input
                  type="checkbox"
                  className="size-4 shrink-0 accent-accent"
                  checked={isChosen(stack)}
                  disabled={!canChoose(stack) || !isReady}
                  onChange={(event) => choose(stackKey(stack), event.target.checked)}
                />
                <StackName stack={stack} />
              </label>
              {needsOf(stack).map((need) => (
                <Badge key={need}>{ACTION_WORDS[need].label}</Badge>
              ))}
              {stack.change && (
                <RequestedChange stack={refOf(stack)} change={stack.change} mayWithdraw={stack.mayApprove} />
              )}
              {needsOf(stack).length === 0 && <span className="text-xs text-muted">Needs nothing for that</span>}
              {stack.waits && <span className="text-xs text-muted">Waits for its controller</span>}
              {!stack.mayApprove && <span className="text-xs text-muted">Needs the right to approve</span>}
              {route === "branch" && stack.whyInPlace && (
                <p className="basis-full text-xs wrap-anywhere text-muted">
                  Approved in its manifest. <VisibleText text={stack.whyInPlace} />
                </p>
              )}
            </li>
          ))}
        </ul>
      </Card>
      <SetUpDialog
        stacks={chosen}
        approvals={route}
        label={`Preview the change for ${counted(chosen.length, "stack")}`}
        title="Set up for review"
        description="One change for each repository and branch."
      />
    </>
  );
}
