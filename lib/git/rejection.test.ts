import { expect, test } from "vitest";
import { isRefusal } from "./rejection";

const HOOK = "pre-receive hook declined";

test.each([
  ["failure", "fatal error in commit_refs", false],
  ["Internal Server Error", "", false],
  [
    "Unable to determine if workflow can be created or updated due to timeout; `workflows` scope may be required.",
    "",
    false,
  ],
  ["unpacker error", "unable to create temporary object directory: Permission denied", false],
  ["missing necessary objects", "", false],
  ["failed to update ref", "", false],
  [HOOK, "GitLab: Internal API error (502)", false],
  [HOOK, "GitLab: Push operation timed out", false],
  [HOOK, "Gitea: Internal Server Error", false],
  [HOOK, "scan.sh: execution exceeded 5s timeout", false],
  ["protected branch hook declined", "Branches that are queued  for merging cannot be updated.", false],
  ["protected branch hook declined", "GH006: Protected branch update failed for refs/heads/main.", true],
  ["push declined due to repository rule violations", "GH013: Cannot force-push to this branch", true],
  ["push declined due to email privacy restrictions", "", true],
  ["refusing to allow a GitHub App to create or update workflow `ci.yml` without `workflows` permission", "", true],
  [HOOK, "GitLab: Commit message does not follow the pattern 'timeout'", true],
  ["non-fast-forward", "", true],
  ["prohibited by Gerrit", "", true],
  ["TF402455: Pushes to this branch are not permitted", "", true],
  ["failed to update ref", "'refs/heads/countersign' exists; cannot create 'refs/heads/countersign/a'", true],
])("%s, after %j: a refusal is %s", (reason, said, expected) => {
  expect(isRefusal(`[remote rejected] (${reason})`, said)).toBe(expected);
});
