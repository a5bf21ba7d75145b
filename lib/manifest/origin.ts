import { posix } from "node:path";
import { done, type Failure, type Outcome } from "@/lib/outcome";
import { stackKey, type StackRef } from "@/lib/stack/ref";
import { commitOf, hashIn } from "@/lib/stack/revision";
import { findApplier, type Applied } from "./applier";
import { generatorsOf, mayFill } from "./artifact-generator";
import { textAt } from "@/lib/syntax/data";
import { findLive, findLiveSource } from "./fleet";
import { idOf, type Fleet, type LiveApplication, type LiveKustomization, type LiveStack, type ObjectRef } from "./live";
import { refused } from "./refusal";
import { repositoryKey } from "./repo-url";
import { branchOfRef, branchOfTarget } from "./followed-branch";
import { blockYaml } from "./yaml/text";

export interface GitLocation {
  url: string;
  /** Null: the remote's default. */
  branch: string | null;
  path: string;
  /** The commit that the applier last applied. */
  syncedCommit: string | null;
}

export interface Origin extends GitLocation {
  applier: ObjectRef;
  /** Other repositories or branches that an Argo CD Application reads. Try each if the edit finds nothing in the first. */
  alternatives: GitLocation[];
}

export interface CodeSource {
  kind: "GitRepository" | "OCIRepository" | "Bucket";
  namespace: string;
  name: string;
  url: string;
  branch: string | null;
  /** The commit or digest that its `ref` is fixed to, by us or by its owner. */
  heldAt: string | null;
  /** Of its current artifact. */
  revision: string | null;
}

export function findStack(stack: StackRef, fleet: Fleet): Outcome<LiveStack> {
  const live = findLive(fleet, stack.cluster, { kind: "Terraform", namespace: stack.namespace, name: stack.name });
  return live?.kind === "Terraform" ? done(live) : refused("stack-unknown", `There is no stack ${stackKey(stack)}.`);
}

/** The origin and its alternatives. None if it can't be found. */
export function findLocations(stack: StackRef, fleet: Fleet): GitLocation[] {
  const origin = findOrigin(stack, fleet);
  return origin.ok ? [origin.value, ...origin.value.alternatives] : [];
}

/** Where in Git a stack's manifest comes from, going by the live objects alone. */
export function findOrigin(stack: StackRef, fleet: Fleet): Outcome<Origin> {
  const live = findStack(stack, fleet);
  if (!live.ok) return live;
  const applied = findApplier(live.value, stack.cluster, fleet);
  return applied.ok ? originOf(applied.value, fleet) : applied;
}

export function originOf({ applier, home }: Applied, fleet: Fleet): Outcome<Origin> {
  const found =
    applier.kind === "Kustomization" ? fluxLocations(applier, home, fleet) : argoLocations(applier, home, fleet);
  if (!found.ok) return found;
  const distinct = new Map<string, GitLocation>();
  for (const location of found.value) {
    const key = `${repositoryKey(location.url)} ${location.branch}`;
    if (!distinct.has(key)) distinct.set(key, location);
  }
  const [first, ...alternatives] = distinct.values();
  if (!first) {
    return refused(
      "not-from-git",
      `${idOf(applier)} takes nothing from a Git repository. Keep its Helm values in one, through a source with "ref".`,
    );
  }
  const { kind, namespace, name } = applier;
  return done({ ...first, applier: { kind, namespace, name }, alternatives });
}

function fluxLocations(applier: LiveKustomization, home: string, fleet: Fleet): Outcome<GitLocation[]> {
  const [ref] = applier.uses;
  if (ref?.kind === "GitRepository") return gitLocation(applier, ref, applier.path, home, fleet);
  if (ref?.kind === "ExternalArtifact") return generatedLocations(applier, ref, home, fleet);
  return notFromGit(applier, findLiveSource(fleet, home, ref)?.builtFrom ?? "");
}

function gitLocation(
  applier: LiveKustomization,
  ref: ObjectRef,
  path: string,
  home: string,
  fleet: Fleet,
): Outcome<GitLocation[]> {
  const source = findLiveSource(fleet, home, ref);
  if (!source) {
    return refused(
      "no-applier",
      `${idOf(applier)} reads ${idOf(ref)}, which we can't see. Check that it exists, and that Countersign may read it.`,
    );
  }
  const branch = branchOfRef(source.spec.ref);
  if (branch === null || textAt(source.spec, "ref", "commit") !== "") return pinned(idOf(source));
  return done([{ url: source.url, branch, path, syncedCommit: hashIn(applier.appliedRevision) }]);
}

/** The repositories that an ArtifactGenerator copies from. The one that fills the applier's path last comes first. */
function generatedLocations(
  applier: LiveKustomization,
  ref: ObjectRef,
  home: string,
  fleet: Fleet,
): Outcome<GitLocation[]> {
  const copies = generatorsOf(fleet, home, ref).flatMap(({ copies }) =>
    copies.filter((copy) => mayFill(copy, ref.name)),
  );
  if (copies.length === 0) {
    return refused(
      "not-from-git",
      `${idOf(applier)} takes its manifests from ${idOf(ref)}, and we see no ArtifactGenerator that makes it. If one ` +
        "does, let Countersign read artifactgenerators. If not, let a Kustomization with a GitRepository apply the stack.",
    );
  }
  const fromRoot = (path: string): string => posix.resolve("/", path);
  const candidates = copies.toReversed().map(({ source, from, to }) => {
    const rest = posix.relative(fromRoot(to), fromRoot(applier.path));
    const isAbove = !rest.startsWith("..");
    const folder = from.replace(/(^|\/)[^/]*[*?[{].*/, "");
    return { source, isAbove, path: `.${fromRoot(isAbove && from === `${folder}/**` ? `${folder}/${rest}` : folder)}` };
  });
  const found = candidates
    .sort((a, b) => Number(b.isAbove) - Number(a.isAbove))
    .filter(({ source }) => source.kind === "GitRepository")
    .map(({ source, path }) => gitLocation(applier, source, path, home, fleet));
  // The applied revision is the artifact's digest, or the commit of whichever source the generator names.
  const isSole = new Set(copies.map(({ source }) => idOf(source))).size === 1;
  const syncedCommit = isSole ? commitOf(applier.appliedRevision) : null;
  const locations = found.flatMap((one) => (one.ok ? one.value : [])).map((one) => ({ ...one, syncedCommit }));
  if (locations.length > 0) return done(locations);
  return found[0] ?? notFromGit(applier, findLiveSource(fleet, home, copies.at(-1)?.source)?.builtFrom ?? "");
}

/** `builtFrom` is the repository that the artifact says it was built from. */
function notFromGit(applier: LiveKustomization, builtFrom: string): Failure {
  const [ref] = applier.uses;
  const takes = `${idOf(applier)} takes its manifests from ${ref ? idOf(ref) : "no source"}`;
  const wayOut = "Let a Kustomization with a GitRepository apply the stack; its code can stay where it is.";
  if (builtFrom === "") return refused("not-from-git", `${takes}, which doesn't say where in Git they are. ${wayOut}`);
  const metadata = { name: "stacks", namespace: applier.namespace };
  const spec = { interval: "1m", url: builtFrom, ref: { branch: "<branch>" } };
  return refused(
    "not-from-git",
    `${takes}, which was built from ${builtFrom}. It doesn't say from which folder, whether a commit there publishes it ` +
      `again, or which other clusters pull it, so an edit can't be proved to reach this stack alone. ${wayOut}`,
    {
      file: null,
      lines: blockYaml({ apiVersion: "source.toolkit.fluxcd.io/v1", kind: "GitRepository", metadata, spec }),
    },
  );
}

function argoLocations(applier: LiveApplication, home: string, fleet: Fleet): Outcome<GitLocation[]> {
  const locations = sourceLocations(applier);

  // Helm values and patches can also stand in the Application itself, wherever that is kept.
  const parent = findApplier(applier, home, fleet);
  if (parent.ok) {
    const outer = parent.value.applier;
    const around =
      outer.kind === "Kustomization" ? fluxLocations(outer, parent.value.home, fleet) : done(sourceLocations(outer));
    const hasChart = applier.sources.some((source) => source.chart);
    if (around.ok && hasInline(applier)) {
      // Each polls by itself, and a commit has arrived only once both have it.
      for (const own of locations) {
        const lags = (other: GitLocation): boolean =>
          repositoryKey(other.url) === repositoryKey(own.url) &&
          other.branch === own.branch &&
          other.syncedCommit !== own.syncedCommit;
        if (around.value.some(lags)) own.syncedCommit = null;
      }
    }
    if (around.ok && (locations.length > 0 || hasChart)) locations.push(...around.value);
  }
  const readsGit = applier.sources.some((source) => !source.chart);
  return locations.length === 0 && readsGit ? pinned(idOf(applier)) : done(locations);
}

const hasInline = ({ sources }: LiveApplication): boolean =>
  sources.some(({ overridden, overlay }) => overridden.length + overlay.patches.length > 0);

function sourceLocations({ sources, syncedRevisions }: LiveApplication): GitLocation[] {
  // The last source wins, and a values file beats its chart.
  return sources
    .map((source, index) => ({ source, syncedCommit: hashIn(syncedRevisions[index] ?? "") }))
    .reverse()
    .sort((a, b) => Number(b.source.ref !== "") - Number(a.source.ref !== ""))
    .flatMap(({ source, syncedCommit }) => {
      const target = branchOfTarget(source.targetRevision);
      if (source.chart || target === "fixed") return [];
      return [{ url: source.url, branch: target.branch, path: source.path ?? "", syncedCommit }];
    });
}

function pinned(id: string): Outcome<never> {
  return refused(
    "applier-pinned",
    `${id}, which brings the stack's manifest, is fixed to a tag or a commit, so a new commit would never arrive. ` +
      "Let it follow a branch.",
  );
}

/** The source of a stack's Terraform code, or null if we can't see it. */
export function findCode(stack: StackRef, fleet: Fleet): CodeSource | null {
  const live = findStack(stack, fleet);
  const source = live.ok ? findLiveSource(fleet, stack.cluster, live.value.uses[0]) : undefined;
  if (!live.ok || !source) return null;
  return {
    kind: source.kind,
    namespace: source.namespace,
    name: source.name,
    url: source.url,
    branch: source.kind === "GitRepository" ? branchOfRef(source.spec.ref) : null,
    heldAt: textAt(source.spec, "ref", "commit") || textAt(source.spec, "ref", "digest") || null,
    revision: source.revision || null,
  };
}
