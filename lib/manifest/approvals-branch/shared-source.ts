import { done, type Outcome } from "@/lib/outcome";
import { get, put, same, textAt } from "@/lib/syntax/data";
import { findCodeInTree, type Code } from "../code-source";
import { clusterIndex } from "../fleet";
import { idOf, type LiveSource } from "../live";
import { withoutObjects } from "../objects";
import { sameRepository } from "../repo-url";
import { findSite, runSteps, type Site, type Step } from "../site";
import { candidatesIn, mentions } from "../unit";
import { unitsIn, type World } from "../world";
import { writeField } from "../write";
import { MARK } from "./lines";
import { withManifest } from "./stack-fields";

/** How a source that we gave to a stack is named. */
const OWN_NAME = /-code(-\d+)?$/;

const substance = ({ spec }: LiveSource): unknown => put(put(spec, ["interval"], undefined), ["timeout"], undefined);

/** The source that ours is a copy of: the applier's, or else the only one that gives the same code. */
function originalOf({ scope }: World, { stack, unit }: Site, copy: LiveSource): LiveSource | undefined {
  const alike = (scope.fleet.get(stack.cluster) ?? []).filter(
    (one): one is LiveSource =>
      one.kind === "GitRepository" &&
      !OWN_NAME.test(one.name) &&
      !one.suspended &&
      sameRepository(one.url, copy.url) &&
      same(substance(one), substance(copy)),
  );
  const ofApplier = alike.find(
    (one) => unit.home === stack.cluster && unit.applier.uses.some((used) => idOf(used) === idOf(one)),
  );
  return ofApplier ?? (alike.length === 1 ? alike[0] : undefined);
}

/**
 * The stacks that read it, if all can move. They go together, since `dependsOn` waits for a revision only on one source.
 * One that is approved in place still needs it for its holds.
 */
function readersOf(world: World, { stack }: Site, { ref }: Code): Site[] | null {
  const { byId, users } = clusterIndex(world.scope.fleet, stack.cluster);
  const sites: Site[] = [];
  for (const live of (users.get(idOf(ref)) ?? []).map((id) => byId.get(id))) {
    const site =
      live?.kind === "Terraform" ? findSite(world, { ...stack, namespace: live.namespace, name: live.name }) : null;
    const written = site?.ok ? site.value.manifest?.resource.value : undefined;
    const takesNoHold =
      get(written, ...MARK) !== undefined || ["auto", "disable"].includes(textAt(written, "spec", "approvePlan"));
    // Whoever may change this stack may have no say in another namespace.
    if (!site?.ok || !takesNoHold || site.value.live.namespace !== stack.namespace) return null;
    sites.push(site.value);
  }
  return sites;
}

function pointAt({ name, namespace }: LiveSource): Step[] {
  const path = ["spec", "sourceRef"];
  return [
    withManifest((world, { manifest }) => writeField(world, manifest, [...path, "name"], name)),
    withManifest((world, { manifest, live }) =>
      (textAt(manifest.resource.value, ...path, "namespace") || live.namespace) === namespace
        ? done(world)
        : writeField(world, manifest, [...path, "namespace"], namespace),
    ),
  ];
}

/** A source of its own was only for holds. It stays where it can't go: approvals from the branch work with it too. */
export function moveBack(start: World, site: Site): Outcome<World> {
  const code = findCodeInTree(start, site);
  if (!code?.built || !code.live || !code.written || !OWN_NAME.test(code.ref.name)) return done(start);
  const isPinned = textAt(code.written.spec, "ref", "commit") !== "";
  const original = isPinned ? undefined : originalOf(start, site, code.live);
  const readers = original && readersOf(start, site, code);
  if (!original || !readers) return done(start);

  let world = start;
  for (const { stack } of readers) {
    const moved = runSteps(world, stack, pointAt(original));
    if (!moved.ok) {
      start.scope.warnings.add(
        `${idOf(site.live)} keeps ${idOf(code.ref)}, since not all of its readers can be moved back.`,
      );
      return done(start);
    }
    world = moved.value;
  }

  // A Receiver, an Alert or a patch that names it would fail without it.
  const { name } = code.ref;
  const [source, ...naming] = unitsIn(world, site.unit.cluster)
    .filter((unit) => mentions(world.view, unit, name))
    .flatMap((unit) => candidatesIn(world.view, unit, { words: [name] }))
    .filter(({ resource }) => JSON.stringify(resource.value).includes(`"${name}"`));
  const isPatched = source?.resource.layers.slice(1).some(({ wide }) => !wide);
  const after = source && naming.length === 0 && !isPatched ? withoutObjects(world, [source]) : null;
  const isKept =
    textAt(source?.resource.value, "metadata", "annotations", "kustomize.toolkit.fluxcd.io/prune") === "disabled";
  if (!after) world.scope.warnings.add(`No stack reads ${idOf(code.ref)} any more. Remove it, and whatever names it.`);
  else if (isKept)
    world.scope.warnings.add(`Flux doesn't prune ${idOf(code.ref)}. Delete it after the merge: nothing reads it.`);
  return done(after ?? world);
}
