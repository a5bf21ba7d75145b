import { done, type Outcome } from "@/lib/outcome";
import type { StackRef } from "@/lib/stack/ref";
import { get } from "@/lib/syntax/data";
import { kindOf } from "../build/resource";
import { isLeftAlone } from "../build/variables";
import { idOf } from "../live";
import { refused } from "../refusal";
import { findSite } from "../site";
import { textBeforePostBuild } from "../substitution";
import { candidatesIn, manifestFile, type Unit } from "../unit";
import type { World } from "../world";
import { type ApprovalsFile, readsApprovals } from "./location";
import { VARIABLE_NAME } from "./names";
import { checkTarget, findPatch } from "./post-renderer";
import { manifestOf, type ManifestSite } from "./stack-fields";

type ConfigMap = Pick<ApprovalsFile, "cluster" | "namespace">;

/** The fixed `plan-` is why no value on the branch can be `auto`. */
const APPROVE_PLAN = /^plan-\$\{(\w+):?[=-]none\}$/;
const USE = /\$\{[#!]?(cs_\w+)/g;

/** The builds of this tree that take their variables from the ConfigMap. */
export function readersOf({ units }: World, { cluster, namespace }: ConfigMap): Unit[] {
  return [...units.values()].filter(
    ({ applier, home, readsCopy }) =>
      !readsCopy && home === cluster && applier.namespace === namespace && readsApprovals(applier),
  );
}

/** How often each of the ConfigMap's variables is put into something that the tree builds. */
export function usesIn(world: World, configMap: ConfigMap): Map<string, number> {
  const { view, units } = world;
  const count = (): Map<string, number> => {
    const uses = new Map<string, number>();
    for (const built of readersOf(world, configMap).flatMap((unit) => candidatesIn(view, unit, { words: ["cs_"] }))) {
      // A Kustomization's patch is counted in the object that it changes.
      if (isLeftAlone(built) || kindOf(built.resource) === "Kustomization") continue;
      for (const [, name = ""] of JSON.stringify(built.resource.value).matchAll(USE)) {
        uses.set(name, (uses.get(name) ?? 0) + 1);
      }
    }
    return uses;
  };
  return view.remember(`uses ${configMap.cluster} ${configMap.namespace}`, count, units);
}

export function variableIn(site: ManifestSite): string | undefined {
  const text = site.release ? findPatch(site)?.value : textBeforePostBuild(site.manifest, ["spec", "approvePlan"]);
  return APPROVE_PLAN.exec(text ?? "")?.[1];
}

/** The variable that a stack's manifest takes `approvePlan` from. Nothing else may use it. */
export function findVariable(world: World, stack: StackRef): Outcome<string> {
  const site = findSite(world, stack);
  if (!site.ok) return site;
  const { unit, live, release } = site.value;
  const manifest = manifestOf(site.value);
  const name = (manifest && variableIn({ ...site.value, manifest })) ?? "";
  if (release && name === "") {
    return refused(
      "not-set-up",
      `${idOf(live)} is marked for the approvals branch, but ${idOf(release.live)} has no patch in Git that takes its approvePlan from there. ` +
        "If that was just changed, wait for the next sync. Otherwise take the annotation countersign.dev/approvals off the stack, and set it up again.",
    );
  }
  if (!manifest || !VARIABLE_NAME.test(`${name}_seal`) || name.endsWith("_seal")) {
    return refused(
      "not-set-up",
      `${idOf(live)} is marked for the approvals branch, but its manifest in Git doesn't take approvePlan from there. ` +
        "If that was just changed, wait for the next sync. Otherwise give it this line, with a name of its own: cs_, then lower-case letters, digits and underscores.",
      { file: manifest && manifestFile(manifest), lines: "spec:\n  approvePlan: plan-${cs_name:=none}" },
    );
  }
  if (isLeftAlone(manifest) || get(unit.applier, "postBuild", "substitute", name) !== undefined) {
    return refused(
      "never-arrives",
      `Flux never takes ${name} from the approvals branch: substitution is disabled for ${idOf(release?.live ?? live)}, or ${idOf(unit.applier)} sets the variable itself. Remove that.`,
    );
  }
  const shared = checkTarget(world, { ...site.value, manifest });
  if (shared) return shared;
  const uses = usesIn(world, { cluster: unit.home, namespace: unit.applier.namespace });
  if ([name, `${name}_seal`].every((one) => (uses.get(one) ?? 0) <= 1)) return done(name);
  return refused(
    "variable-shared",
    `Another stack or field uses the variable ${name} too, so an approval would reach both. Give each stack a name of its own.`,
  );
}
