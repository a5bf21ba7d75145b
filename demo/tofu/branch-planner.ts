import { isDeepStrictEqual } from "node:util";
import { findSource, type FluxContext, type Source } from "@/demo/flux/sources";
import { filesUnder } from "@/demo/git";
import { keyOf } from "@/demo/kube/objects";
import type { Terraform } from "./terraform";

const label = (name: string): string => `infra.weave.works/${name}`;

/** The stack whose state a copy plans against, or the stack itself. */
export function primaryKey({ metadata }: Terraform): string {
  return keyOf({ namespace: metadata.namespace, name: metadata.labels?.[label("primary-resource")] ?? metadata.name });
}

/**
 * With no forge to ask, a branch named `<number>-<words>` stands for a pull request. It is open for a stack while it
 * has other code for it than the stack's own branch.
 */
async function openPullRequests(
  { origins }: FluxContext,
  stack: Terraform,
  source: Source,
): Promise<[string, string][]> {
  const { url, ref } = source.spec;
  const refs = await origins.refs(url);
  const codeAt = async (commit = ""): Promise<object> =>
    filesUnder(await origins.files(url, `sha1:${commit}`), stack.spec.path ?? "");
  const base = await codeAt(refs.get(`refs/heads/${ref?.branch}`));
  const open: [string, string][] = [];
  for (const [name, commit] of refs) {
    const [, branch, id] = /^refs\/heads\/((\d+)-.+)$/.exec(name) ?? [];
    if (branch && id && !isDeepStrictEqual(await codeAt(commit), base)) open.push([id, branch]);
  }
  return open;
}

/** Plays the Branch Planner once, for the stacks that have `spec.branchPlanner`. True if it changed a source. */
export async function reconcilePreviews(context: FluxContext): Promise<boolean> {
  const { store } = context;
  const all = (await store.list("Terraform")) as Terraform[];
  const copies = all.filter(({ metadata }) => metadata.labels?.[label("branch-planner")] === "true");
  const wanted = new Set<string>();
  let hasChanged = false;

  for (const stack of all.filter((each) => each.spec.branchPlanner && !copies.includes(each))) {
    const source = await findSource(store, stack, stack.spec.sourceRef);
    if (!source?.status?.artifact) continue;
    for (const [id, branch] of await openPullRequests(context, stack, source)) {
      const { namespace, name, labels: own } = stack.metadata;
      const marks = { [label("branch-planner")]: "true", [label("primary-resource")]: name, [label("pr-id")]: id };
      const metadata = { namespace, name: `${name}-pr-${id}`, labels: { ...own, ...marks } };
      const sourceRef = {
        kind: source.kind,
        namespace: source.metadata.namespace,
        name: `${source.metadata.name}-${metadata.name}`,
      };
      const before = await findSource(store, stack, sourceRef);
      // A hold is copied with the rest, and beats the branch.
      const sourceSpec = { ...source.spec, ref: { ...source.spec.ref, branch } };
      hasChanged ||= !isDeepStrictEqual(before?.spec, sourceSpec);
      const sourceMetadata = { namespace: sourceRef.namespace, name: sourceRef.name, labels: marks };
      await store.put({ apiVersion: source.apiVersion, kind: source.kind, metadata: sourceMetadata, spec: sourceSpec });
      const spec = {
        ...stack.spec,
        sourceRef,
        planOnly: true,
        storeReadablePlan: "human",
        approvePlan: "",
        force: false,
      };
      await store.put({ apiVersion: stack.apiVersion, kind: stack.kind, metadata, spec });
      wanted.add(keyOf(metadata));
    }
  }

  for (const { metadata, spec } of copies.filter(
    (copy) => copy.spec.branchPlanner && !wanted.has(keyOf(copy.metadata)),
  )) {
    await store.delete("Terraform", metadata.namespace, metadata.name);
    await store.delete("GitRepository", spec.sourceRef.namespace ?? metadata.namespace, spec.sourceRef.name);
  }
  return hasChanged;
}
