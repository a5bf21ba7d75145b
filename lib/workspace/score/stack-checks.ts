import type { Delivery } from "../delivery";
import type { Stack } from "@/lib/stack/stack";
import type { State } from "@/lib/stack/state";
import { manifestFindings, pullOf, versionOf } from "./delivery-checks";
import { type Finding, type Findings, MET, missed, unknown } from "./model";
import { DAY_SECONDS } from "./runs";

const TROUBLES: Partial<Record<State, Finding>> = {
  drifted: missed(
    "The real resources differ from the code.",
    "Plan again and approve that plan, or put the change into the code.",
  ),
  failed: missed("Its last reconciliation failed.", "Fix the error that its page shows."),
  locked: missed("Its state is locked.", "If the lock's holder has gone, release the lock from the stack's page."),
  blocked: missed("It waits for another stack.", "Get that one ready. The graph shows where the wait begins."),
};
const NO_SOURCE = missed("It names no source.", "Give it a spec.sourceRef.");

function runningOf({ phase, hasGivenUp }: Stack): Finding {
  if (phase === "suspended")
    return missed("It is suspended.", "Resume it from its page, or in Git.", "spec:\n  suspend: false");
  if (!hasGivenUp) return MET;
  const fix = "Fix the failure and plan again. With this, the controller never gives up.";
  return missed("It has used up its retries.", fix, "spec:\n  remediation:\n    retries: -1");
}

function driftOf({ detectsDrift, destroy, intervalSeconds }: Stack): Finding {
  if (destroy)
    return missed("It is set to destroy, which turns drift checks off.", "Remove it from Git once it is empty.");
  if (!detectsDrift) {
    const fact = "Drift detection is off, so drift can't be told from a change of the code.";
    return missed(fact, "Turn spec.disableDriftDetection off.", "spec:\n  disableDriftDetection: false");
  }
  if (intervalSeconds === null) return unknown("Its interval is no duration.");
  if (intervalSeconds > 0 && intervalSeconds <= DAY_SECONDS) return MET;
  const fact =
    intervalSeconds === 0 ? "Its interval is zero, so no check is scheduled." : "Its interval is over a day.";
  return missed(fact, "Shorten spec.interval to a day or less.", "spec:\n  interval: 6h");
}

function appliesOf({ mode }: Stack): Finding {
  const fix = "Let it apply what is approved.";
  if (mode === "plan-only") return missed("It only plans.", fix, "spec:\n  planOnly: false");
  return mode === "drift-only" ? missed("It only checks for drift.", fix, 'spec:\n  approvePlan: ""') : MET;
}

/** What a stack's own object doesn't tell. */
export interface ScoreFacts {
  state: State;
  /** Drift was seen, and the stack has not been ready since. */
  hasOpenDrift: boolean;
  /** Its hold is released in Git, and the cluster has yet to hear of that. */
  isReleased: boolean;
}

/** A plan that would mend drift or a failed apply has mended nothing yet. */
function matchesOf({ applyError, planHasChanges }: Stack, { state, hasOpenDrift }: ScoreFacts): Finding {
  const trouble = TROUBLES[state];
  if (trouble || state === "ready") return trouble ?? MET;
  const fix = "Get the plan that fixes it approved and applied.";
  if (hasOpenDrift) return missed("Drift was seen, and nothing has fixed it yet.", fix);
  if (applyError !== null && planHasChanges) return missed("Its last apply failed.", fix);
  return state === "suspended" ? unknown("Nothing is checked while it is suspended.") : MET;
}

/** Waiting for an approval is no miss: the approval is a commit too. */
export function stackFindings(stack: Stack, delivery: Delivery, facts: ScoreFacts): Findings {
  const { code } = delivery;
  // An approval holds the source for its apply. A hold that outlasts the apply keeps new code away like any other.
  const isOwnHold =
    facts.isReleased ||
    facts.state === "approved" ||
    (stack.approvePlan.startsWith("plan-") && facts.state === "applying");
  return {
    ...manifestFindings(delivery),
    shell: stack.breaksGlass
      ? missed(
          "Break-the-glass is on: a shell in its runner can change resources outside Git.",
          "Remove spec.breakTheGlass and the annotation break-the-glass.tf-controller/requestedAt.",
        )
      : MET,
    "code-version": code ? versionOf(code) : NO_SOURCE,
    "code-pull": code ? pullOf(isOwnHold ? { ...code, isHeld: false } : code) : NO_SOURCE,
    running: runningOf(stack),
    drift: driftOf(stack),
    applies: appliesOf(stack),
    matches: matchesOf(stack, facts),
  };
}
