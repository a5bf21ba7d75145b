import { isDeepStrictEqual } from "node:util";
import ignore from "ignore";
import type { Files } from "@/demo/git";
import { withCondition, withoutCondition, type Condition } from "@/demo/kube/conditions";
import { isKind, timestamp, type Clock, type KubeObject, type ObjectStore } from "@/demo/kube/objects";
import { digestOf, type Origins } from "./origins";

export interface SourceRef {
  kind: string;
  name: string;
  namespace?: string;
}

export interface Source extends KubeObject {
  spec: {
    url: string;
    suspend?: boolean;
    ignore?: string;
    ref?: { branch?: string; tag?: string; name?: string; commit?: string; digest?: string };
  };
  status?: {
    observedGeneration?: number;
    conditions?: Condition[];
    artifact?: { revision: string; digest: string; path: string; url: string; size: number; lastUpdateTime: string };
  };
}

/** What Flux's two stand-in controllers work on. */
export interface FluxContext {
  store: ObjectStore;
  origins: Origins;
  now: Clock;
  /** By a Kustomization's UID: its last build, the versions of its variables' sources, and its stacks in deletion then. */
  lastPasses: Map<string | undefined, { at: number; all: string; watched: string; dying: KubeObject[] }>;
}

export async function findSource(store: ObjectStore, user: KubeObject, ref?: SourceRef): Promise<Source | undefined> {
  if (!ref || !isKind(ref.kind)) return undefined;
  return (await store.get(ref.kind, ref.namespace ?? user.metadata.namespace, ref.name)) as Source | undefined;
}

/** What `spec.ignore` leaves. The last pattern that matches decides, even below a folder that an earlier one left out. */
export function notIgnored(files: Files, { spec }: Source): Files {
  const lines = (spec.ignore ?? "").split("\n").filter((line) => /^[^#]/.test(line));
  const rules = lines.map((line) => ({ keeps: line.startsWith("!"), pattern: ignore().add(line.replace(/^!/, "")) }));
  const isKept = (path: string): boolean => rules.findLast(({ pattern }) => pattern.ignores(path))?.keeps ?? true;
  return Object.fromEntries(Object.entries(files).filter(([path]) => isKept(path)));
}

/** Plays source-controller once, for every source or for those that `only` picks. */
export async function reconcileSources(
  { store, origins, now }: FluxContext,
  only: (source: Source) => boolean = () => true,
): Promise<void> {
  const sources = [...(await store.list("GitRepository")), ...(await store.list("OCIRepository"))] as Source[];
  const fetched = new Map<string, Promise<Map<string, string>>>();
  const refsOf = (url: string): Promise<Map<string, string>> => {
    const refs = fetched.get(url) ?? origins.refs(url);
    fetched.set(url, refs);
    return refs;
  };

  for (const source of sources.filter((candidate) => !candidate.spec.suspend && only(candidate))) {
    const { url, ref = {} } = source.spec;
    const isGit = source.kind === "GitRepository";
    let status: Source["status"];
    try {
      const revision = isGit ? gitRevision(ref, await refsOf(url)) : imageRevision(ref, origins.tags(url));
      const isStored = revision === source.status?.artifact?.revision;
      status = stored(source, revision, isStored ? undefined : await origins.files(url, revision), timestamp(now()));
    } catch (error) {
      const reason = isGit ? "GitOperationFailed" : "OCIArtifactPullFailed";
      status = failed(source, reason, (error as Error).message, timestamp(now()));
    }
    if (!isDeepStrictEqual(status, source.status)) await store.putStatus({ ...source, status });
  }
}

type Ref = NonNullable<Source["spec"]["ref"]>;

function gitRevision({ branch, tag, name, commit }: Ref, refs: Map<string, string>): string {
  if (commit) return (name ?? branch) ? `${name ?? branch}@sha1:${commit}` : `sha1:${commit}`;
  const full = name ?? (tag ? `refs/tags/${tag}` : `refs/heads/${branch ?? "master"}`);
  if (!refs.has(full)) throw new Error(`failed to checkout and determine revision: couldn't find remote ref "${full}"`);
  return `${name ?? tag ?? branch ?? "master"}@sha1:${refs.get(full)}`;
}

/** Unlike a commit beside a branch, a digest drops the tag from the revision. */
function imageRevision({ tag = "latest", digest }: Ref, tags: Record<string, Files>): string {
  if (digest) return digest;
  if (!tags[tag]) throw new Error(`failed to determine artifact digest: no tag '${tag}'`);
  return `${tag}@${digestOf(tags[tag])}`;
}

function stored(source: Source, revision: string, newFiles: Files | undefined, time: string): Source["status"] {
  const { namespace, name, generation: observedGeneration } = source.metadata;
  const path = `${source.kind.toLowerCase()}/${namespace}/${name}/${revision.split(":").at(-1)}.tar.gz`;
  const artifact = newFiles
    ? {
        revision,
        path,
        url: `http://source-controller.flux-system.svc.cluster.local./${path}`,
        digest: digestOf(newFiles),
        size: JSON.stringify(newFiles).length,
        lastUpdateTime: time,
      }
    : source.status?.artifact;

  const message = `stored artifact for ${source.kind === "GitRepository" ? "revision" : "digest"} '${revision}'`;
  const state = { status: "True", reason: "Succeeded", message, observedGeneration, lastTransitionTime: time } as const;
  const conditions = ["Ready", "ArtifactInStorage"].reduce(
    (all, type) => withCondition(all, { type, ...state }),
    withoutCondition(source.status?.conditions, "FetchFailed"),
  );
  return { observedGeneration, conditions, artifact };
}

/** The last artifact stays, and its users carry on with it. */
function failed({ metadata, status }: Source, reason: string, message: string, time: string): Source["status"] {
  const state = { reason, message, observedGeneration: metadata.generation, lastTransitionTime: time };
  const conditions = withCondition(status?.conditions, { type: "Ready", status: "False", ...state });
  return { ...status, conditions: withCondition(conditions, { type: "FetchFailed", status: "True", ...state }) };
}
