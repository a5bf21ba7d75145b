import { done, type Outcome } from "@/lib/outcome";
import { differences, get, put, same, type Path } from "@/lib/syntax/data";
import { placeIn } from "../build/resource";
import { additions, removals, rewriteAt, settings } from "../candidates";
import type { Rewrite } from "../proof";
import { refused } from "../refusal";
import { findSite, madeBy, type Site } from "../site";
import { fillersOf, hasToken, rendered, spelled } from "../substitution";
import { inGit, manifestFile, reachOfUnit, writtenAt, type Built, type Unit } from "../unit";
import type { View } from "../view";
import { unitsReading, type World } from "../world";
import { nameBuilt, writeByOneOf } from "../write";
import { SUBSTITUTE } from "./lines";

/** `manifest` is what Flux substitutes in for the stack: its own, or with `release` that of its HelmRelease. */
export type ManifestSite = Site & { manifest: Built };

export const manifestOf = ({ manifest, release }: Site): Built | null => manifest ?? release?.built ?? null;

export function withManifest(
  step: (world: World, site: ManifestSite) => Outcome<World>,
): (world: World, site: Site) => Outcome<World> {
  return (world, site) => {
    const manifest = manifestOf(site);
    return manifest
      ? step(world, { ...site, manifest })
      : refused("templated", `${madeBy(site)}, so Flux's variables don't reach it.`);
  };
}

/** Changes each text where it stands, which keeps layout and comments. One that is new goes into the manifest. */
function leafByLeaf(view: View, built: Built, path: Path, value: unknown): Rewrite[] {
  let last: Rewrite | undefined;
  for (const leaf of differences(get(built.resource.value, ...path), value)) {
    const at = [...path, ...leaf];
    const place = writtenAt(built, at) ?? inGit(built.unit, placeIn(built.resource.layers[0], at));
    if (last && last.file !== place?.file) return [];
    [last] = rewriteAt(last ? view.with(last.file, last.text) : view, place, get(value, ...leaf));
    if (!last) return [];
  }
  return last ? [last] : [];
}

function isShared(world: World, built: Built, file: string): boolean {
  const readers = unitsReading(world.view, world, new Set([file]));
  return reachOfUnit(world.view, built.unit).has(file) && readers.some(({ key }) => key !== built.unit.key);
}

/** A base that others build too comes last, even where all of them override the field: one of them may stop doing so. */
function* candidates(world: World, built: Built, path: Path, value: unknown): Generator<Rewrite> {
  const { view } = world;
  const deferred: Rewrite[] = [];
  const isAppended = Array.isArray(value) && same(value.slice(0, -1), get(built.resource.value, ...path));
  for (const rewrites of [
    isAppended ? additions(view, built, path, value.at(-1)) : [],
    Array.isArray(value) ? leafByLeaf(view, built, path, value) : [],
    settings(view, built, path, value),
  ]) {
    for (const rewrite of rewrites) {
      if (isShared(world, built, rewrite.file)) deferred.push(rewrite);
      else yield rewrite;
    }
  }
  yield* deferred;
}

/** Writes a field as it is given, variables and all. A mark changes which patches select the stack, and so that annotation. */
export function writeRaw(world: World, built: Built, path: Path, value: unknown): Outcome<World> {
  if (same(get(built.resource.value, ...path), value)) return done(world);
  const rewrites = value === undefined ? removals(world.view, built, path) : candidates(world, built, path, value);
  return writeByOneOf(world, built, path, value, rewrites, same(path, SUBSTITUTE) ? undefined : SUBSTITUTE);
}

/** The world without the patch that sets the field, if the manifest says just what is wanted. */
export function unpatched(
  world: World,
  built: Built,
  path: Path,
  isWanted: (manifest: Built) => boolean,
): World | null {
  const { unit, resource } = built;
  const [manifest] = resource.layers;
  const value = put(resource.value, path, get(manifest?.value, ...path));
  if (
    !manifest ||
    same(value, resource.value) ||
    !isWanted({ unit, resource: { ...resource, value, layers: [manifest] } })
  )
    return null;
  const removed = writeByOneOf(world, built, path, get(value, ...path), removals(world.view, built, path));
  return removed.ok ? removed.value : null;
}

/** Writes a field so that Flux renders it as `value`. How often it is substituted depends on where it lands. */
function writeRendered(world: World, { stack, manifest }: ManifestSite, path: Path, value: unknown): Outcome<World> {
  const restored = unpatched(world, manifest, path, (written) => same(rendered(written, path), value));
  if (restored) return done(restored);
  let fillers: Unit[] = fillersOf(manifest, path);
  for (let tries = 0; tries < 2; tries++) {
    const written = writeRaw(world, manifest, path, spelled(value, fillers));
    const site = written.ok ? findSite(written.value, stack) : written;
    if (!site.ok) return site;
    const landed = manifestOf(site.value) ?? manifest;
    if (same(rendered(landed, path), value) && !hasToken(get(landed.resource.value, ...path))) return written;
    fillers = fillersOf(landed, path);
  }
  return refused(
    "cannot-prove",
    `We can't write ${path.join(".")} of ${nameBuilt(manifest)} so that Flux's substitution leaves it as it is meant.`,
  );
}

/** Each proof builds all that the applier has, so a stack whose manifest is its own gets one for all its fields. */
function atOnce(world: World, { stack, manifest }: ManifestSite, fields: Path[], goal: unknown): World | null {
  const fillers = fillersOf(manifest, ["kind"]);
  const value = fields.reduce(
    (object, path) => put(object, path, spelled(get(goal, ...path), fillers)),
    manifest.resource.value,
  );
  const file = manifestFile(manifest) ?? "";
  const rewrites = leafByLeaf(world.view, manifest, [], value).filter((rewrite) => rewrite.file === file);
  const written = isShared(world, manifest, file) ? null : writeByOneOf(world, manifest, [], value, rewrites);
  const site = written?.ok ? findSite(written.value, stack) : null;
  const landed = site?.ok ? manifestOf(site.value) : null;
  return written?.ok && landed && !hasToken(value) && same(rendered(landed), goal) ? written.value : null;
}

/** A patch's list hides the manifest's for good, which nobody who edits the manifest would expect. */
function warnIfCopied(world: World, { stack, manifest }: ManifestSite, path: Path): void {
  const site = findSite(world, stack);
  const [from, to] = [manifest, site.ok ? manifestOf(site.value) : null].map(
    (one) => one && writtenAt(one, path)?.file,
  );
  if (!Array.isArray(get(manifest.resource.value, ...path)) || from !== manifestFile(manifest) || from === to) return;
  world.scope.warnings.add(
    `${to} now has a copy of ${path.join(".")} of ${nameBuilt(manifest)}, to escape a \`$\` in it. Changes to that list in ${from} no longer reach this cluster.`,
  );
}

/** Edits the stack until Flux renders it as `wanted`, but for the marks that decide on substitution. */
export function renderAs(start: World, site: ManifestSite, wanted: unknown): Outcome<World> {
  const now = rendered(site.manifest);
  const marked = [SUBSTITUTE, SUBSTITUTE.with(1, "labels")].reduce(
    (object, path) => (get(now, ...path) === get(object, ...path) ? object : put(object, path, get(now, ...path))),
    wanted,
  );
  // Empty annotations are as good as none.
  const annotations = SUBSTITUTE.slice(0, 2);
  const hasNone = get(now, ...annotations) === undefined && same(get(marked, ...annotations), {});
  const goal = hasNone ? put(marked, annotations, undefined) : marked;
  // A patch replaces a list whole, and a key that is spelled anew is written with its mapping.
  const endsField = (key: Path[number]): boolean => typeof key === "number" || /[$\0]/.test(key);
  const fieldOf = (path: Path): Path => path.slice(0, path.findIndex(endsField) >>> 0);
  const fields = new Map(differences(now, goal).map((path) => [fieldOf(path).join("\0"), fieldOf(path)]));
  const whole = fields.size > 1 && atOnce(start, site, [...fields.values()], goal);
  if (whole) return done(whole);
  let world = start;
  for (const path of fields.values()) {
    const found = findSite(world, site.stack);
    const written = found.ok
      ? withManifest((at, own) => writeRendered(at, own, path, get(goal, ...path)))(world, found.value)
      : found;
    if (!written.ok) return written;
    world = written.value;
    warnIfCopied(world, site, path);
  }
  return done(world);
}
