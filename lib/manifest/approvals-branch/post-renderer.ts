import { done, type Failure, type Outcome } from "@/lib/outcome";
import { escapeRegExp, get, listAt, type Mapping, type Path, pointerTo, put, same, textAt } from "@/lib/syntax/data";
import { mayBecome } from "../build/variables";
import { removals } from "../candidates";
import { findLive } from "../fleet";
import { idOf } from "../live";
import { refused } from "../refusal";
import { textBeforePostBuild, variableOf } from "../substitution";
import { afterPostBuild, appliedAs, type Built } from "../unit";
import type { World } from "../world";
import { writeByOneOf } from "../write";
import { parseValues } from "../yaml/parse";
import { blockYaml } from "../yaml/text";
import { APPROVE_PLAN, MARK, SEAL } from "./lines";
import type { ManifestSite } from "./stack-fields";

// A chart's stack takes its variables through a patch in its HelmRelease, which Flux fills in like any manifest.
// `valuesFrom` won't do: it has no place for the fixed `plan-`, and without its key the chart's default counts. Either
// would let a push to the branch turn on `auto`.

export const RENDERERS = ["spec", "postRenderers"];

/** A template may leave the release's own namespace out, and kustomize then takes the object to be in `default`. */
function mayOmitNamespace({ manifest, stack }: ManifestSite): boolean {
  const target = afterPostBuild(manifest.unit, textAt(manifest.resource.value, "spec", "targetNamespace"));
  return stack.namespace !== "default" && mayBecome(target || appliedAs(manifest).namespace, stack.namespace);
}

function targetOf(site: ManifestSite): Mapping {
  const { name, namespace } = site.stack;
  return {
    kind: "Terraform",
    name: escapeRegExp(name),
    namespace: mayOmitNamespace(site) ? `${namespace}|default` : namespace,
  };
}

/** The rendered entry of `postRenderers`. A strategic merge would drop the stack's blank fields. */
export function rendererFor(site: ManifestSite, variable: string): Mapping {
  const fields: [Path, string][] = [
    [MARK, "branch"],
    [SEAL, `\${${variable}_seal:=none}`],
    [APPROVE_PLAN, `plan-\${${variable}:=none}`],
  ];
  const text = blockYaml(fields.map(([path, value]) => ({ op: "add", path: pointerTo(path), value })));
  const patch = text.replace(/\$\{(.+)\}/g, (_, expression: string) => variableOf(site.unit, expression));
  return { kustomize: { patches: [{ target: targetOf(site), patch }] } };
}

/** The release's patches that set `approvePlan`, and what to. */
function approvalPatches(release: Built): { path: Path; value: string }[] {
  return listAt(release.resource.value, ...RENDERERS).flatMap((renderer, index) =>
    listAt(renderer, "kustomize", "patches").flatMap((_, at) => {
      const path = [...RENDERERS, index, "kustomize", "patches", at];
      const [operations] = parseValues(textBeforePostBuild(release, [...path, "patch"])) ?? [];
      const last = listAt(operations).findLast((one) => textAt(one, "path") === pointerTo(APPROVE_PLAN));
      return last ? [{ path, value: textAt(last, "value") }] : [];
    }),
  );
}

/** The stack's own. One with any other target may reach other stacks. */
export function findPatch(site: ManifestSite): { path: Path; value: string } | undefined {
  const { manifest } = site;
  return approvalPatches(manifest).findLast(({ path }) =>
    same(get(manifest.resource.value, ...path, "target"), targetOf(site)),
  );
}

export const hasPatches = (release: Built): boolean =>
  approvalPatches(release).some(({ value }) => value.includes("${cs_"));

export function checkTarget({ scope }: World, site: ManifestSite): Failure | null {
  const { stack, live, release } = site;
  const namesake = findLive(scope.fleet, stack.cluster, { ...live, namespace: "default" })?.claims.helm;
  if (!release || !namesake || idOf(namesake) !== idOf(release.live) || !mayOmitNamespace(site)) return null;
  return refused(
    "variable-shared",
    `${idOf(release.live)} makes a stack of the same name in the namespace default, which a patch for this one would reach too. Rename either.`,
  );
}

/** With its entry of `postRenderers`, unless that has come to do more. */
export function removePatch(world: World, site: ManifestSite): Outcome<World> {
  const { manifest } = site;
  const found = findPatch(site);
  if (!found) return done(world);
  const { value } = manifest.resource;
  const entry = found.path.slice(0, RENDERERS.length + 1);
  const isAlone = same(get(value, ...entry), { kustomize: { patches: [get(value, ...found.path)] } });
  const path = isAlone ? entry : found.path;
  const list = path.slice(0, -1);
  const rest = listAt(value, ...list).toSpliced(Number(path.at(-1)), 1);
  return writeByOneOf(world, manifest, list, rest, removals(world.view, manifest, path));
}

/** The rendered release with the stack's patch as the last, unless it has that. */
export function withRenderer(site: ManifestSite, release: unknown, variable: string): unknown {
  if (findPatch(site)?.value === `plan-\${${variable}:=none}`) return release;
  return put(release, RENDERERS, [...listAt(release, ...RENDERERS), rendererFor(site, variable)]);
}
