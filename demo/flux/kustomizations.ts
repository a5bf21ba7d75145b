import { findCondition, withCondition, type Condition } from "@/demo/kube/conditions";
import { milliseconds, timestamp, type KubeObject, type ObjectStore } from "@/demo/kube/objects";
import { apply, validate, type Kustomization } from "./apply";
import { build } from "./build";
import { findSource, notIgnored, type FluxContext, type Source } from "./sources";
import { postBuild } from "./substitution";

/** The versions of the objects that a Kustomization takes variables from: of all, and of those that Flux watches. */
interface Inputs {
  all: string;
  watched: string;
}

/** Plays kustomize-controller once, for each Kustomization that is due. Tells whether there was one. */
export async function reconcileKustomizations(context: FluxContext): Promise<boolean> {
  const { store, lastPasses, now } = context;
  let worked = false;
  for (const listed of await store.list("Kustomization")) {
    const { metadata } = listed;
    // One before it may have changed or pruned it. One that changes itself goes on with its old spec until the next pass.
    const live = worked ? await store.get("Kustomization", metadata.namespace, metadata.name) : listed;
    const kustomization = live as Kustomization | undefined;
    if (!kustomization || kustomization.spec.suspend) continue;
    const source = await findSource(store, kustomization, kustomization.spec.sourceRef);
    const revision = source?.status?.artifact?.revision;
    const inputs = await inputsOf(context, kustomization);
    if (!source || !revision) continue;
    if (!isDue(context, kustomization, revision, inputs) && !(await hasLostStack(context, metadata.uid))) continue;

    worked = true;
    const at = now().getTime();
    const applied = await reconcile(context, kustomization, source, revision);
    const stacks = await Promise.all(
      applied.filter(({ kind }) => kind === "Terraform").map((one) => liveOf(store, one)),
    );
    const dying = stacks.flatMap((stack) => (stack?.metadata.deletionTimestamp ? [stack] : []));
    lastPasses.set(metadata.uid, { ...inputs, at, dying });
  }
  return worked;
}

function liveOf(store: ObjectStore, { metadata }: KubeObject): Promise<KubeObject | undefined> {
  return store.get("Terraform", metadata.namespace, metadata.name);
}

/**
 * A stack that was applied while in deletion, as when it moves between Kustomizations that prune, goes all the same.
 * Flux makes it again at its next interval. The stand-in doesn't wait for that.
 */
export async function hasLostStack({ store, lastPasses }: FluxContext, uid: string | undefined): Promise<boolean> {
  const stacks = await Promise.all((lastPasses.get(uid)?.dying ?? []).map((one) => liveOf(store, one)));
  return stacks.includes(undefined);
}

async function inputsOf({ store }: FluxContext, { metadata, spec }: Kustomization): Promise<Inputs> {
  const references = spec.postBuild?.substituteFrom ?? [];
  const found = await Promise.all(references.map(({ kind, name }) => store.get(kind, metadata.namespace, name)));
  const versions = (some: typeof found): string => String(some.map((one) => one?.metadata.resourceVersion));
  const watched = found.filter((one) => one?.metadata.labels?.["reconcile.fluxcd.io/watch"] === "Enabled");
  return { all: versions(found), watched: versions(watched) };
}

/** Unlike Flux, it skips an interval at which nothing that it reads has changed, so a patch by hand outlasts it. */
function isDue(
  { lastPasses, now }: FluxContext,
  kustomization: Kustomization,
  revision: string,
  inputs: Inputs,
): boolean {
  const { metadata, spec, status } = kustomization;
  if (revision !== status?.lastAttemptedRevision || metadata.generation !== status.observedGeneration) return true;
  const hasFailed = findCondition(status.conditions, "Ready")?.status === "False";
  const last = lastPasses.get(metadata.uid);
  if (!last) return hasFailed || inputs.all !== "";
  if (inputs.watched !== last.watched) return true;
  const waitMs = milliseconds((hasFailed && spec.retryInterval) || spec.interval, 600_000);
  return (hasFailed || inputs.all !== last.all) && now().getTime() >= last.at + waitMs;
}

/** Gives the objects that it has applied. */
async function reconcile(
  context: FluxContext,
  kustomization: Kustomization,
  source: Source,
  revision: string,
): Promise<KubeObject[]> {
  const { store, origins, now } = context;
  const { metadata, spec, status } = kustomization;
  const report = (ready: Condition["status"], reason: string, message: string, fields?: object): Promise<void> => {
    const observedGeneration = metadata.generation;
    const state = { status: ready, reason, message, observedGeneration, lastTransitionTime: timestamp(now()) };
    const conditions = withCondition(status?.conditions, { type: "Ready", ...state });
    const next = { ...status, observedGeneration, lastAttemptedRevision: revision, conditions, ...fields };
    return store.putStatus({ ...kustomization, status: next });
  };

  let failure = { reason: "BuildFailed", prefix: "kustomize build failed: " };
  let objects, entries;
  try {
    const overlay = { patches: spec.patches, components: spec.components, namespace: spec.targetNamespace };
    const built = build(notIgnored(await origins.files(source.spec.url, revision), source), spec.path ?? ".", overlay);
    failure = { reason: "BuildFailed", prefix: "post build failed: " };
    objects = await postBuild(store, metadata.namespace, spec.postBuild, built);
    failure = { reason: "ReconciliationFailed", prefix: "" };
    objects.forEach(validate);
    entries = await apply(store, kustomization, objects);
  } catch (error) {
    await report("False", failure.reason, `${failure.prefix}${(error as Error).message}`);
    return [];
  }
  const fields = { lastAppliedRevision: revision, inventory: { entries } };
  await report("True", "ReconciliationSucceeded", `Applied revision: ${revision}`, fields);
  return objects;
}
