import { done, type Failure, type Outcome, type Snippet } from "@/lib/outcome";
import { type Identity, kindOf } from "./build/resource";
import { isTemplate } from "./build/variables";
import { type Chain, chainOf, outsiders } from "./chain";
import { findCodeInTree, otherUsers, type Code } from "./code-source";
import { get, mappingAt, put, same, textAt, type Mapping } from "@/lib/syntax/data";
import { findLive } from "./fleet";
import { ARGO_SYNC_OPTIONS, FLUX_PRUNE, idOf, type ObjectRef } from "./live";
import { appended, newFiles } from "./objects";
import { tryRewrites } from "./proof";
import { otherStacks, refused } from "./refusal";
import { findSite, madeBy, type Site } from "./site";
import { appliedAs, hasObjectIn, isExactly, manifestFile, type Built, type Unit } from "./unit";
import { findInCluster, type World } from "./world";
import { checkEditable, writeField } from "./write";
import { blockYaml } from "./yaml/text";

/** These name objects in the source's own namespace, so a copy that has one must stay there. */
const LOCAL_REFERENCES = ["secretRef", "proxySecretRef", "verify.secretRef", "serviceAccountName", "include"];
const LONGEST_NAME = 63;

const WHOLE_HISTORY =
  "While an approval holds this source, Flux clones the repository's whole history at each pass, and not only its last commit.";

/** Gives a stack and its chain a copy of the GitRepository that they share, and points them at it. */
export function giveOwnSource(world: World, site: Site): Outcome<World> {
  const code = findCodeInTree(world, site);
  if (code?.ref.kind !== "GitRepository" || !code.written) {
    const state = code?.ref.kind === "GitRepository" ? "which we can't see" : "and only a GitRepository is ever held";
    return refused("cannot-copy-source", `${idOf(site.live)} reads ${code ? idOf(code.ref) : "no source"}, ${state}.`);
  }
  const chain = chainOf(world.scope.fleet, site.stack.cluster, site.live);
  const obstacle = whyNoOrder(site, chain);
  if (obstacle) {
    const waysOut =
      "Require approval for the stacks on auto, use the approvals branch, or keep the code on another branch.";
    return refused(
      "cannot-copy-source",
      `A source of its own would end the order of dependsOn: ${obstacle}. ${waysOut}`,
    );
  }
  const isOwn = code.built && outsiders(chain, otherUsers(world, site, code)).length === 0;
  const made = isOwn ? keepSource(world, site) : addCopy(world, site, code);
  if (!made.ok || chain.stacks.length === 1) return made;
  return joinChain(made.value, site, chain);
}

function whyNoOrder({ live }: Site, { stacks, mayBeHeld }: Chain): string | null {
  const others = `${otherStacks(stacks.length - 1)} would have to share it`;
  if (!mayBeHeld) return `${others}, and a hold could make one on auto apply older code`;
  // Whoever may change this stack may have no say in another namespace.
  return stacks.every(({ namespace }) => namespace === live.namespace) ? null : `${others}, not all in this namespace`;
}

/** The controller can't finish a stack's deletion without its source, which would be pruned in the same sync. */
function keepers({ applier }: Unit): Record<string, string> {
  if (applier.kind === "Kustomization") return { [FLUX_PRUNE]: "disabled" };
  return { [ARGO_SYNC_OPTIONS]: "Prune=false,Delete=false", "argocd.argoproj.io/compare-options": "IgnoreExtraneous" };
}

function keepSource(start: World, site: Site): Outcome<World> {
  const code = findCodeInTree(start, site);
  if (!code?.built || code.written?.isKept) return done(start);
  let world = start;
  for (const [key, value] of Object.entries(keepers(code.built.unit))) {
    const { built = code.built } = findCodeInTree(world, site) ?? {};
    const path = ["metadata", "annotations", key];
    // Argo CD's options are a list, and its owner's stay.
    const others = key === FLUX_PRUNE ? "" : textAt(built.resource.value, ...path);
    const written = writeField(world, built, path, others ? `${others},${value}` : value);
    if (!written.ok) return written;
    world = written.value;
  }
  return done(world);
}

function joinChain(start: World, { stack }: Site, { stacks }: Chain): Outcome<World> {
  const site = findSite(start, stack);
  const source = site.ok && findCodeInTree(start, site.value)?.ref;
  let world = start;
  for (const { name } of stacks) {
    const member = findSite(world, { ...stack, name });
    const pointed = source && member.ok && member.value.manifest && pointAt(world, member.value, source, true);
    if (!pointed || !pointed.ok) {
      // The cause would name a stack that the reader may not see.
      const detail = `A stack on auto waits for ${idOf({ kind: "Terraform", ...stack })} only while both have the same sourceRef, and one of that chain's manifests can't be edited here. Give them all one GitRepository that nothing else reads.`;
      return refused("cannot-copy-source", detail);
    }
    world = pointed.value;
  }
  if (world !== start) {
    const note = `${otherStacks(stacks.length - 1)} will read and be held with this source too, so that dependsOn keeps its order.`;
    world.scope.warnings.add(note);
  }
  return done(world);
}

function addCopy(world: World, site: Site, code: Code): Outcome<World> {
  const { manifest } = site;
  const advice = "Add a GitRepository like this one, and name it in the stack's sourceRef.";
  const cannot = (why: string): Failure =>
    refused("cannot-copy-source", `${why} ${advice}`, ownSourceSnippet(site, code));
  if (manifest === null) return cannot(`${madeBy(site)}, so we can't change its sourceRef.`);
  if (code.written?.urlHadCredentials || code.live?.urlHadCredentials)
    return cannot(`The address in ${idOf(code.ref)} holds credentials, which we won't copy into Git.`);
  const obstacle = checkEditable(world, manifest);
  if (obstacle) return obstacle;

  const ref = freeRef(world, site, code);
  // An applier that has objects in the namespace already is known to be allowed there.
  const isAtHome = (host: Built): boolean => hasObjectIn(world.view, host, ref.namespace);
  const hosts = [manifest, site.unit.declaration, code.built]
    .filter((host): host is Built => host?.unit.cluster === site.unit.cluster)
    .sort((a, b) => Number(isAtHome(b)) - Number(isAtHome(a)));

  for (const host of hosts) {
    const object = copyOf(code, ref, host.unit);
    for (const rewrites of [
      ...appended(world.view, host, [object]),
      ...newFiles(world.view, host, [object], `${ref.name}.yaml`),
    ]) {
      const { world: after, changes, breaks, unproved } = tryRewrites(world, rewrites);
      const [change] = changes;
      if (breaks || unproved.length > 0 || changes.length !== 1 || change?.before !== null || change.after === null)
        continue;
      const added = { unit: change.unit, resource: change.after };
      if (!isFaithful(added, object, host, site, code)) continue;
      if (!isAtHome(host))
        world.scope.warnings.add(`${host.unit.label} must be allowed to make objects in ${ref.namespace}.`);
      world.scope.warnings.add(WHOLE_HISTORY);
      return pointAt(after, site, appliedAs(added), false);
    }
  }
  return cannot(
    `A source of its own for ${idOf(site.live)} must be in the namespace ${ref.namespace}, and we find no place in ` +
      "this repository that puts one there, unchanged and in this cluster alone.",
  );
}

export function ownSourceSnippet(site: Site, code: Code): Snippet {
  const ref = preferredRef(site, code);
  const lines = `${blockYaml(copyOf(code, ref, site.unit, true))}\n\n# and in the stack:\n${blockYaml({ spec: { sourceRef: ref } })}`;
  return { file: site.manifest && manifestFile(site.manifest), lines };
}

function mustStay({ written }: Code): boolean {
  return LOCAL_REFERENCES.some((path) => get(written?.spec, ...path.split(".")) !== undefined);
}

function preferredRef({ live }: Site, code: Code): ObjectRef {
  const namespace = mustStay(code) ? code.ref.namespace : live.namespace;
  const stem = namespace === live.namespace ? live.name : `${live.namespace}-${live.name}`;
  return { kind: "GitRepository", name: `${stem.slice(0, LONGEST_NAME - 8).replace(/[.-]+$/, "")}-code`, namespace };
}

function freeRef(world: World, site: Site, code: Code): ObjectRef {
  const preferred = preferredRef(site, code);
  for (let attempt = 1; ; attempt++) {
    const ref = attempt === 1 ? preferred : { ...preferred, name: `${preferred.name}-${attempt}` };
    const inGit = findInCluster(world, site.unit.cluster, ref);
    if (!findLive(world.scope.fleet, site.stack.cluster, ref) && !(inGit && isExactly(inGit, ref))) return ref;
  }
}

function copyOf(
  { built, live, written }: Code,
  { name, namespace }: ObjectRef,
  unit: Unit,
  isSnippet = false,
): Mapping {
  // Git's own words where they will mean the same, since a variable may stand for something that is kept out of Git.
  const inGit = built && mappingAt(built.resource.value, "spec");
  const meansTheSame = isSnippet || unit === built?.unit || !isTemplate(JSON.stringify(inGit ?? ""));
  const source = live ?? written;
  const spec = inGit && meansTheSame && !written?.urlHadCredentials ? inGit : { url: source?.url, ...source?.spec };
  return {
    apiVersion: textAt(built?.resource.value, "apiVersion") || "source.toolkit.fluxcd.io/v1",
    kind: "GitRepository",
    metadata: { name, namespace, annotations: keepers(unit) },
    spec: put(spec, ["suspend"], undefined),
  };
}

/** Whether the copy came through the build unpatched, into the right cluster and a namespace that will do. */
function isFaithful(added: Built, object: Mapping, host: Built, site: Site, code: Code): boolean {
  const { name, namespace } = appliedAs(added);
  const wanted = mustStay(code) ? [code.ref.namespace] : [site.live.namespace, code.ref.namespace];
  return (
    added.unit.key === host.unit.key &&
    kindOf(added.resource) === "GitRepository" &&
    same(get(added.resource.value, "spec"), object.spec) &&
    !isTemplate(name) &&
    wanted.includes(namespace)
  );
}

/** `isSpelledOut`: the controller compares two `sourceRef`s as they are written, so none may leave its namespace out. */
function pointAt(
  world: World,
  { stack, live }: Site,
  { name, namespace }: Identity,
  isSpelledOut: boolean,
): Outcome<World> {
  let current = world;
  for (const [key, value] of Object.entries({ name, namespace })) {
    const site = findSite(current, stack);
    if (!site.ok) return site;
    const { manifest } = site.value;
    const path = ["spec", "sourceRef", key];
    const implied = key === "namespace" && !isSpelledOut ? live.namespace : "";
    if (!manifest || (textAt(manifest.resource.value, ...path) || implied) === value) continue;
    const written = writeField(current, manifest, path, value);
    if (!written.ok) return written;
    current = written.value;
  }
  return done(current);
}
