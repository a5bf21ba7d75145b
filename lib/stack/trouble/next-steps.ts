import type { Stack } from "../stack";

interface Advice {
  title: string;
  next: string;
}

const advice = (title: string, next: string): Advice => ({ title, next });

/** By the reason of the Ready condition. */
const BY_REASON = new Map(
  Object.entries({
    TFExecNewFailed: advice(
      "The runner could not start OpenTofu",
      "Check that the runner's image has the tofu or terraform program, and the stack's cliConfigSecretRef and fileMappings.",
    ),
    TFExecInitFailed: advice(
      "Initializing failed",
      "If the error names a line, fix it in Git. Otherwise check the backend's settings and credentials, and that the runner can reach each module and provider.",
    ),
    SelectWorkspaceFailed: advice(
      "The workspace could not be selected",
      "Check spec.workspace, and that the backend lets the runner list and create workspaces.",
    ),
    VarsGenerationFailed: advice(
      "The variables could not be resolved",
      "Check that each Secret, ConfigMap and key in varsFrom, vars and readInputsFromSecrets exists, and that the runner's service account may read it.",
    ),
    TemplateGenerationFailed: advice(
      "The template could not be rendered",
      "Fix main.tf.tpl, or the spec.values that it uses, in Git.",
    ),
    TFExecPlanFailed: advice(
      "The plan failed",
      "Nothing was applied. Fix the error in Git, or the credential or service that it names.",
    ),
    DriftDetectionFailed: advice(
      "The check for drift failed",
      "The code is as it was when it last planned, so look outside it: an expired credential, a provider's API, a new version of a provider or module.",
    ),
    PostPlanningWebhookFailed: advice(
      "A webhook stopped the plan",
      "The plan was dropped. If the webhook said no, fix what it reported and plan again. If it could not be reached, check its URL and the controller's certificates in /etc/certs.",
    ),
    TFExecApplyFailed: advice(
      "The apply failed",
      "Some changes may have been made. Fix the cause, then plan again: the new plan holds only what is left to do.",
    ),
    TFExecDestroyFailed: advice(
      "The destroy failed",
      "Some resources may be gone. Remove what holds the rest, such as deletion protection or a dependent resource.",
    ),
    TFExecOutputFailed: advice(
      "The outputs could not be read",
      "The runner could not read them from the state. Check that it can still reach the backend.",
    ),
    OutputsWritingFailed: advice(
      "The outputs could not be written",
      "Check the names in writeOutputsToSecret, and that the runner's service account may create and update that Secret. Its readers still have the old values.",
    ),
    HealthChecksFailed: advice(
      "A health check failed",
      "The apply is done, but what it made doesn't answer. Check the service, and the address and timeout in spec.healthChecks.",
    ),
    ArtifactFailed: advice(
      "The code could not be fetched",
      "Check that the source in spec.sourceRef exists and is Ready (flux get sources all), and that spec.path is in it.",
    ),
    AccessDenied: advice(
      "A reference to another namespace was refused",
      "Move what the stack refers to into its own namespace, or start the controller with --allow-cross-namespace-refs.",
    ),
    RetryLimitReached: advice(
      "The controller has given up",
      "It failed as often as spec.remediation.retries allows. Find the cause in the events and the log, fix it, and plan again.",
    ),
    DependencyNotReady: advice(
      "It waits for another stack",
      "It goes on by itself once all in its dependsOn exist and are ready.",
    ),
    DeletionBlockedByDependantsReason: advice(
      "It can't be deleted while others depend on it",
      "Remove the stacks that depend on it from Git first, or take it out of their dependsOn.",
    ),
    LockHeld: advice(
      "The state is locked",
      "If the holder is still running, wait. Release the lock only once you are sure that it has stopped.",
    ),
  }),
);

const UNKNOWN = advice("The controller failed", "Read its message, the events and the runner's log below.");

/** Failures of the call to the runner, which any step can have, and which no change to the code fixes. */
const BY_MESSAGE: [RegExp, string][] = [
  [
    /^[^\n]*code = Unavailable desc/,
    "The controller lost its runner. Look in the events for an eviction, and check the memory limit in runnerPodTemplate.",
  ],
  [
    /^[^\n]*code = ResourceExhausted desc = [^\n]*larger than max/,
    "A message to or from the runner is too large. Raise the controller's --runner-grpc-max-message-size.",
  ],
  [
    /^[^\n]*desc = signal: killed/,
    "OpenTofu was killed, most often for lack of memory. Raise the limit in runnerPodTemplate.",
  ],
];

export function adviceFor(reason: string | null, message: string): Advice {
  const { title, next } = BY_REASON.get(reason ?? "") ?? UNKNOWN;
  const cause = BY_MESSAGE.find(([pattern]) => pattern.test(message))?.[1];
  if (cause === undefined) return { title, next };
  const hasChanged = reason === "TFExecApplyFailed" || reason === "TFExecDestroyFailed";
  return { title, next: hasChanged ? `${cause} Some changes may have been made.` : cause };
}

export function adviceOnDrift({ mode, usesApprovalsBranch }: Pick<Stack, "mode" | "usesApprovalsBranch">): string {
  switch (mode) {
    case "manual":
      if (usesApprovalsBranch) {
        return "Countersign asks for a plan that fixes it, which then waits for approval. To keep what was changed, put it in the code instead.";
      }
      return "Drift makes no plan to approve. Plan again to get one that fixes it. To keep what was changed, put it in the code instead.";
    case "auto":
    case "forced":
      return "This stack applies automatically, so the controller fixes it. If it keeps coming back, something else manages the same resource.";
    case "plan-only":
      return "This stack only plans. To fix it, remove planOnly in Git. To keep what was changed, put it in the code.";
    case "drift-only":
      return 'This stack only checks for drift. To get a plan that fixes it, change approvePlan from "disable" to "" in Git.';
  }
}
