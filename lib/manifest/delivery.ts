import type { Failure } from "@/lib/outcome";
import { kindOf, newResource } from "./build/resource";
import { selector } from "./build/select";
import { get, listAt, pointerPath, startsWith, textAt, type Path } from "@/lib/syntax/data";
import { findLive, findLiveSource } from "./fleet";
import { ARGO_SYNC_OPTIONS, frozenBy, idOf, type LiveApplier, type LiveObject } from "./live";
import { refused } from "./refusal";
import { branchOfRef } from "./followed-branch";
import { appliedAs, buildUnit, manifestFile, type Built, type Unit } from "./unit";
import { asApplied, type World } from "./world";

/** With both options Argo CD syncs a stack by deleting it, which can destroy all that it manages. */
export function checkReplaced(applier: LiveApplier, live: LiveObject | undefined): Failure | null {
  if (applier.kind !== "Application" || live?.kind !== "Terraform") return null;
  const { syncOptions } = live;
  if (!syncOptions.includes("Force=true") || !(applier.replaces || syncOptions.includes("Replace=true"))) return null;
  return refused(
    "never-arrives",
    `${idOf(applier)} syncs ${idOf(live)} with Force=true and Replace=true, so any edit would delete the stack and make it ` +
      `again. While the Application doesn't sync, take Force=true out of ${ARGO_SYNC_OPTIONS}, both in Git and in the cluster.`,
  );
}

/** Refuses a change of these fields that would never reach the cluster, and warns of one that has to wait. */
export function checkDelivery({ view, scope }: World, built: Built, paths: readonly Path[]): Failure | null {
  const { unit, resource } = built;
  const { applier } = unit;
  const ref = { kind: kindOf(resource), ...appliedAs(built) };
  const applied = newResource(asApplied(built), null);
  const ignored = paths.find((path) =>
    applier.ignores.some(
      ({ target, pointers }) => selector(target)(applied) && pointers.some((at) => startsWith(path, pointerPath(at))),
    ),
  );

  const replaced = checkReplaced(applier, findLive(scope.fleet, unit.cluster, ref));
  if (replaced) return replaced;
  if (ignored && (applier.kind === "Kustomization" || applier.respectsIgnores)) {
    const rule = applier.kind === "Kustomization" ? "spec.ignore" : "spec.ignoreDifferences";
    return refused(
      "never-arrives",
      `${idOf(applier)} leaves ${ignored.join(".")} of ${idOf(ref)} alone, so the change would never reach the ` +
        `cluster. Take that field out of its ${rule}.`,
    );
  }
  if (applier.kind === "Kustomization") {
    const frozen = frozenBy(resource.value) ?? findLive(scope.fleet, unit.cluster, ref)?.frozenBy;
    if (frozen) {
      return refused(
        "never-arrives",
        `${idOf(ref)} is marked "${frozen}", so Flux never updates it and the change would never reach the cluster. ` +
          `Remove that mark, from ${manifestFile(built) ?? "its manifest"} and from the live object.`,
      );
    }
    const source = findLiveSource(scope.fleet, unit.home, applier.uses[0]);
    if (source && (branchOfRef(source.spec.ref) === null || textAt(source.spec, "ref", "commit") !== "")) {
      return refused(
        "applier-pinned",
        `${idOf(source)}, which brings ${idOf(ref)}, is fixed to a tag or a commit, so the change would never reach ` +
          "the cluster. Let it follow a branch.",
      );
    }
    for (const link of [applier, source]) {
      if (link?.suspended) scope.warnings.add(`${idOf(link)} is suspended: the change arrives once it is resumed.`);
    }
    if (ref.kind === "Terraform") warnIfWaiting(scope.warnings, unit);
  } else if (!applier.automated) {
    scope.warnings.add(`${idOf(applier)} doesn't sync by itself: the change arrives once someone syncs it.`);
  } else if (ignored) {
    scope.warnings.add(
      `${idOf(applier)} ignores differences in ${ignored.join(".")}: the change arrives with its next sync.`,
    );
  }

  for (const url of laterSourcesElsewhere(unit)) {
    scope.warnings.add(`${idOf(applier)} also reads ${url}. If that has the same object, it wins over this edit.`);
  }
  // Its path may be another team's.
  if (buildUnit(view, unit).gaps.some(({ hides }) => hides === "changes")) {
    scope.warnings.add(
      `${idOf(applier)} has a patch, a component or a plugin that we can't read. If that sets the same field, it wins over this edit.`,
    );
  }
  return null;
}

/** A plan that waits for its approval is not ready, and Flux applies nothing new while it waits for that. */
function warnIfWaiting(warnings: Set<string>, { applier, declaration }: Unit): void {
  const spec = get(declaration?.resource.value, "spec");
  const isOfStack = (check: unknown): boolean => textAt(check, "kind") === "Terraform";
  if (get(spec, "wait") !== true && !listAt(spec, "healthChecks").some(isOfStack)) return;
  const timeout = textAt(spec, "timeout") || textAt(spec, "interval");
  warnings.add(
    `${idOf(applier)} waits for its stacks to be ready, so an approval can take ${timeout} to arrive. Start kustomize-controller with --feature-gates=CancelHealthCheckOnNewRevision=true, or shorten the timeout.`,
  );
}

/** Of an Application's sources the last one wins, and we see only those in this tree. */
function laterSourcesElsewhere({ applier, recipes }: Unit): string[] {
  if (applier.kind !== "Application") return [];
  const last = recipes.at(-1);
  const later = last?.tool === "argo" ? applier.sources.slice(Number(last.at[2] ?? 0) + 1) : [];
  return later.filter(({ path }) => path !== null).map(({ url }) => url);
}
