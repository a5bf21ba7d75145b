import { isDeepStrictEqual } from "node:util";
import type { Access } from "@/lib/auth/access";
import type { Fleet } from "@/lib/cluster/fleet";
import type { User } from "@/lib/user";
import { findCode, findStack } from "@/lib/manifest/origin";
import { sameRepository } from "@/lib/manifest/repo-url";
import { fail, type Failure } from "@/lib/outcome";
import { type StackRef, stackKey } from "@/lib/stack/ref";
import { commitOf } from "@/lib/stack/revision";
import type { Stack } from "@/lib/stack/stack";
import { type Known, statusOf } from "@/lib/stack/state";
import { isStale } from "@/lib/stack/plan-state";
import { remoteFailure, type Remotes } from "@/lib/proposal/remotes";
import { codeRepository, compareCommits } from "./stack-code";
import { chainOf } from "@/lib/manifest/chain";

export interface DependencyCheckDeps {
  known: Known;
  access: Access;
  fleet: Fleet;
  remotes: Remotes;
}

/** With sources of their own the controller no longer waits for a dependency to reach the same revision. We do. */
async function isBehind(deps: DependencyCheckDeps, stack: Stack, dependency: Stack): Promise<boolean> {
  const [ours, theirs] = [stack, dependency].map((one) => findCode(one, deps.fleet.objects));
  if (!ours || !theirs) return false;
  const isSameBranch = sameRepository(ours.url, theirs.url) && ours.branch === theirs.branch;
  const from = commitOf(dependency.plannedRevision);
  const to = commitOf(isSameBranch ? stack.plannedRevision : theirs.revision);
  if (!from || !to) return theirs.revision !== null && theirs.revision !== dependency.plannedRevision;
  if (from === to) return false;
  const git = await codeRepository(deps, dependency, [from, to]);
  if (!git) return true;
  return !(await git.isAncestor(to, from)) && (await compareCommits(git, from, to, dependency)) !== "same";
}

function sharesSource(one: Stack, other: Stack | undefined): boolean {
  return one.cluster === other?.cluster && isDeepStrictEqual(one.source, other.source);
}

/** A stack between the two, with no changes of its own, may have passed before the first had fetched the commit. */
function indirectOnOtherSources(fleet: Fleet, stack: Stack): StackRef[] {
  const reached = new Map([[stackKey(stack), stack]]);
  for (const { dependsOn } of reached.values()) {
    for (const other of dependsOn.flatMap((ref) => fleet.stack(ref) ?? [])) reached.set(stackKey(other), other);
  }
  for (const ref of stack.dependsOn) reached.delete(stackKey(ref));
  return [...reached.values()].filter((other) => !sharesSource(stack, other));
}

/** The other stacks that a hold for this one holds too. */
export function heldAlong(fleet: Fleet, stack: Stack): Stack[] {
  const live = findStack(stack, fleet.objects);
  const chain = live.ok ? chainOf(fleet.objects, stack.cluster, live.value).stacks : [];
  const stacks = chain.flatMap(({ namespace, name }) => fleet.stack({ cluster: stack.cluster, namespace, name }) ?? []);
  return stacks.filter((other) => stackKey(other) !== stackKey(stack) && sharesSource(stack, other));
}

/** Why the stack must wait for one that it depends on, or null. */
export async function waitingForDependency(
  deps: DependencyCheckDeps,
  user: User,
  stack: Stack,
): Promise<Failure | null> {
  for (const ref of [...stack.dependsOn, ...indirectOnOtherSources(deps.fleet, stack)]) {
    const dependency = deps.fleet.stack(ref);
    const isVisible = await deps.access.allows(user, "get", ref);
    const waits = (state: string): Failure => {
      const shown = isVisible ? state : "isn't ready. Ask the team that owns it.";
      return fail(
        "refused",
        `This stack depends on ${isVisible || stack.dependsOn.includes(ref) ? stackKey(ref) : "another"}, which ${shown}`,
        {
          reason: "dependency-not-ready",
        },
      );
    };
    if (!dependency) return waits("Countersign can't see. Check that it exists, in a namespace that is watched.");
    if (dependency.pendingPlan !== null) return waits("has a plan of its own. Approve and apply that first.");
    const { phase } = statusOf(dependency, deps.known);
    if (stack.dependsOn.includes(ref) && ["failed", "locked", "drifted", "blocked"].includes(phase)) {
      return waits(`is ${phase}. The controller applies nothing here until that is fixed.`);
    }
    try {
      const isReplanning = dependency.phase === "planning" && (isStale(dependency) || dependency.plannedAt === null);
      if (isReplanning || (await isBehind(deps, stack, dependency))) {
        return waits("has not planned its newest code yet. Wait for that plan.");
      }
    } catch (error) {
      return remoteFailure(error);
    }
  }
  return null;
}
