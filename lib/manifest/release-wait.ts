import { done } from "@/lib/outcome";
import type { StackRef } from "@/lib/stack/ref";
import { get, type Path } from "@/lib/syntax/data";
import { findLive } from "./fleet";
import { type Fleet, idOf, type LiveHelmRelease } from "./live";
import { skipsStacks } from "./live-specs";
import { findStack } from "./origin";
import { runSteps, type Step } from "./site";
import { writeField } from "./write";

// From 1.5, helm-controller waits until a release's stacks are ready, and one whose plan waits for a person is not.
// It takes no new values meanwhile. At the timeout it fails, and its remediation rolls back or deletes the stack.

/** Helm 3's wait still covers workloads. A controller before 1.5 refuses that field, and keeps no inventory. */
function fieldsFor({ inventory }: LiveHelmRelease): [Path, unknown][] {
  return inventory
    ? [[["spec", "waitStrategy", "name"], "legacy"]]
    : ["install", "upgrade", "rollback"].map((action) => [["spec", action, "disableWait"], true]);
}

const spellOut = (release: LiveHelmRelease): string =>
  fieldsFor(release)
    .map(([path, value]) => `${path.join(".")}: ${value}`)
    .join(", ");

/** What to tell whoever approves a stack whose release waits for it. */
export function waitWarning(stack: StackRef, fleet: Fleet): string | null {
  const live = findStack(stack, fleet);
  const release = live.ok && live.value.claims.helm ? findLive(fleet, stack.cluster, live.value.claims.helm) : null;
  if (release?.kind !== "HelmRelease" || !release.waitsForStacks) return null;
  return (
    `${idOf(release)} waits for its stacks to be ready, which a plan that awaits approval is not. So an approval can ` +
    `wait for its timeout, and a remediation then rolls the stack back or deletes it. Set ${spellOut(release)}.`
  );
}

export const stopWaiting: Step = (world, { stack, release }) => {
  if (!release?.live.waitsForStacks || skipsStacks(get(release.built.resource.value, "spec"))) return done(world);
  world.scope.warnings.add(
    `${idOf(release.live)} would time out while a plan awaits approval, so this sets ${spellOut(release.live)}. ` +
      "What depends on the release no longer waits for an apply.",
  );
  const steps = fieldsFor(release.live).map(
    ([path, value]): Step =>
      (at, site) =>
        writeField(at, site.release?.built ?? release.built, path, value),
  );
  return runSteps(world, stack, steps);
};
