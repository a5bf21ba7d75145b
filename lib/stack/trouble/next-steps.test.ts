import { expect, test } from "vitest";
import { adviceFor } from "./next-steps";

const REASONS =
  `TFExecInitFailed TFExecPlanFailed TFExecApplyFailed TFExecNewFailed TFExecOutputFailed TFExecDestroyFailed
  VarsGenerationFailed TemplateGenerationFailed SelectWorkspaceFailed OutputsWritingFailed DriftDetectionFailed
  PostPlanningWebhookFailed HealthChecksFailed ArtifactFailed AccessDenied RetryLimitReached DependencyNotReady
  DeletionBlockedByDependantsReason LockHeld`.split(/\s+/);

test("each of the controller's reasons has a next step of its own, and any other gets the general one", () => {
  expect(new Set([...REASONS, "Other"].map((reason) => adviceFor(reason, "").next)).size).toBe(REASONS.length + 1);
  expect(adviceFor("constructor", "")).toEqual(adviceFor(null, ""));
});

test("a lost runner is not blamed on the code, and a broken apply still warns of half-made changes", () => {
  const lost = "error running Apply: rpc error: code = Unavailable desc = error reading from server: EOF";
  expect(adviceFor("TFExecApplyFailed", lost).next).toMatch(/lost its runner.*Some changes may have been made/);
  const quoted = "error running Plan: exit status 1\n\nError: rpc error: code = Unavailable desc = a provider's API";
  expect(adviceFor("TFExecPlanFailed", quoted)).toEqual(adviceFor("TFExecPlanFailed", ""));
});
