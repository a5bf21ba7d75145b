import type { Fleet } from "@/lib/cluster/fleet";
import type { Identity } from "@/lib/git/types";
import type { Guarding } from "@/lib/guard/guarding";
import { readinessOf } from "@/lib/guard/readiness";
import { type Applied, findApplier } from "@/lib/manifest/applier";
import { fileFor } from "@/lib/manifest/approvals-branch/lines";
import { findApprovalsFile, whyNoVariables } from "@/lib/manifest/approvals-branch/location";
import { APPROVALS_BRANCH } from "@/lib/manifest/approvals-branch/names";
import { printValues } from "@/lib/manifest/approvals-branch/values";
import { findStack } from "@/lib/manifest/origin";
import type { FileEdit } from "@/lib/manifest/tree";
import { fail, type Failure, type Outcome } from "@/lib/outcome";
import type { Draft } from "@/lib/proposal/draft";
import { remoteFailure } from "@/lib/proposal/remotes";
import type { StackRef } from "@/lib/stack/ref";

const PUSH_TRIES = 3;
const MESSAGE =
  "Add a file for approvals\n\nFlux takes each stack's approval from here. Only Countersign should push to this branch.";

function applierOf({ objects }: Fleet, stack: StackRef): Outcome<Applied> {
  const live = findStack(stack, objects);
  return live.ok ? findApplier(live.value, stack.cluster, objects) : live;
}

/** Why a stack can't take approvals from the branch, as far as its cluster tells. `unavailable` passes by itself. */
export function lacksForBranch(deps: { fleet: Fleet; guarding: Guarding }, stack: StackRef): Failure | null {
  const applied = applierOf(deps.fleet, stack);
  if (!applied.ok) return applied;
  const { applier, home, resourceSet } = applied.value;
  const unreachable = whyNoVariables(applier, resourceSet !== undefined);
  if (unreachable) return fail("refused", unreachable, { reason: "not-flux" });
  const { state, detail } = readinessOf(deps, stack.cluster);
  if (state === "no-guard")
    return fail("refused", `The approvals branch needs the guard. ${detail}`, { reason: state });
  if (state === "too-old") return fail("refused", detail, { reason: state });

  const gap = deps.fleet.clusters.get(home)?.admission.gap;
  if (!gap) return null;
  const [snippet] = gap.snippets;
  return fail(gap.state === "unreachable" ? "unavailable" : "refused", gap.detail, {
    reason: "no-policy",
    ...(snippet && { snippet }),
  });
}

/** By path, the empty files that the draft's stacks need on the branch. One that Flux reads already is there. */
function filesFor(fleet: Fleet, { requests }: Draft): Map<string, string> {
  const files = new Map<string, string>();
  for (const { stack, intent } of requests) {
    const applied = intent.kind === "approvals-branch" ? applierOf(fleet, stack) : null;
    if (!applied?.ok || findApprovalsFile(stack, fleet.objects).ok) continue;
    const { namespace } = applied.value.applier;
    files.set(fileFor({ cluster: applied.value.home, namespace }), printValues(namespace, new Map()));
  }
  return files;
}

/** Makes the branch and its files, so that they are there when the set-up is merged. They approve nothing. */
export async function prepareBranch(
  { fleet, committer }: { fleet: Fleet; committer: Identity },
  drafted: Draft,
): Promise<Failure | null> {
  const files = filesFor(fleet, drafted);
  if (files.size === 0) return null;
  const { remote } = drafted;
  const { git } = remote;
  const push = async (): Promise<Failure | null> => {
    for (let tries = 0; tries < PUSH_TRIES; tries++) {
      await remote.fetch();
      const parent = await git.head(APPROVALS_BRANCH);
      const present = new Set(parent === null ? [] : (await git.entries(parent)).map(({ path }) => path));
      const edits = [...files].flatMap(([path, after]): FileEdit[] =>
        present.has(path) ? [] : [{ path, before: null, after }],
      );
      if (edits.length === 0) return null;
      const pushed = await git.push(
        await git.commit({ parent, edits, message: MESSAGE, author: committer }),
        APPROVALS_BRANCH,
        parent,
      );
      // On a branch that takes only pull requests, the file comes by one once Flux asks for it.
      if (pushed.ok || (pushed.cause === "declined" && parent !== null)) return null;
      if (pushed.cause === "declined") {
        const detail = `The branch ${APPROVALS_BRANCH} can't be made in ${remote.config.url}. Let Countersign create it, or set the stacks up in place.`;
        return fail("refused", `${detail}\n${pushed.message}`, { reason: "declined" });
      }
    }
    return fail("unavailable", `${APPROVALS_BRANCH} keeps moving. Try again.`, { reason: "git" });
  };
  return remote.lock(push).catch(remoteFailure);
}
