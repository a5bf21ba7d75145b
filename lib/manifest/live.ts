import { withoutCredentials } from "@/lib/mask/credentials";
import { get, groupOf, listAt, mappingAt, pick, textAt, textsAt, type Mapping } from "@/lib/syntax/data";
import { identityOf } from "./build/resource";
import { readArgoIgnores, readArgoSource, readArgoSources, readFluxIgnores, skipsStacks } from "./live-specs";
import { readBuildVariables, readOverlay, readPostBuild, readReferences, withVariables } from "./live-specs";
import type { ArgoSource, IgnoreRule, Overlay, PostBuild } from "./live-specs";

export const FLUX_PRUNE = "kustomize.toolkit.fluxcd.io/prune";
export const ARGO_SYNC_OPTIONS = "argocd.argoproj.io/sync-options";

/** By this, the owner of something that we don't evaluate says which folders of the repository it reads. */
export const READS_ANNOTATION = "countersign.dev/reads";

/** By group, each kind with its plural and its versions. A cluster may serve any of them, or none; the newest comes first. */
const KINDS: Record<string, [kind: string, plural: string, ...versions: string[]][]> = {
  "kustomize.toolkit.fluxcd.io": [["Kustomization", "kustomizations", "v1", "v1beta2"]],
  "source.toolkit.fluxcd.io": [
    ["GitRepository", "gitrepositories", "v1", "v1beta2"],
    ["OCIRepository", "ocirepositories", "v1", "v1beta2"],
    ["Bucket", "buckets", "v1", "v1beta2"],
    ["HelmChart", "helmcharts", "v1", "v1beta2"],
  ],
  "helm.toolkit.fluxcd.io": [["HelmRelease", "helmreleases", "v2", "v2beta2", "v2beta1"]],
  "image.toolkit.fluxcd.io": [["ImageUpdateAutomation", "imageupdateautomations", "v1", "v1beta2", "v1beta1"]],
  "source.extensions.fluxcd.io": [["ArtifactGenerator", "artifactgenerators", "v1beta1"]],
  "argoproj.io": [["Application", "applications", "v1alpha1"]],
};

/** What to watch besides the stacks. */
export const WATCHED_KINDS = Object.entries(KINDS).flatMap(([group, kinds]) =>
  kinds.map(([kind, plural, ...versions]) => ({ group, kind, plural, versions })),
);

const GROUPS = new Map(WATCHED_KINDS.map(({ kind, group }) => [kind, group]));
GROUPS.set("Terraform", "infra.contrib.fluxcd.io");
// Not watched: its applier lists it, and Git has all of it that we need.
GROUPS.set("ResourceSet", "fluxcd.controlplane.io");

/** Those that `toLiveObject` knows. */
export const LIVE_KINDS = [...GROUPS.keys()];

export interface ObjectRef {
  kind: string;
  namespace: string;
  name: string;
}

/** A GitRepository's `include`, which has only the first two, or an ArtifactGenerator's `copy`. */
export interface Copy {
  source: ObjectRef;
  from: string;
  artifact: string;
  to: string;
  exclude: string[];
  strategy: string;
}

interface Common extends ObjectRef {
  /** Who the labels say applied it. Anyone can write a label, so each is checked against that applier's own list. */
  claims: { flux: ObjectRef | null; helm: ObjectRef | null; resourceSet: ObjectRef | null; argo: string };
  /** The annotation or label by which Flux no longer updates it. */
  frozenBy: string | null;
  suspended: boolean;
  /** The sources that it reads. */
  uses: ObjectRef[];
  /** The paths that it takes from other sources into an artifact of its own. */
  copies: Copy[];
  /** The value of `READS_ANNOTATION`. */
  reads: string | null;
}

export interface LiveStack extends Common {
  kind: "Terraform";
  approvePlan: string;
  planOnly: boolean;
  force: boolean;
  /** False with `spec.cloud` or a disabled backend. */
  hasPlanFile: boolean;
  dependsOn: ObjectRef[];
  /** Argo CD's, from its annotation. */
  syncOptions: string[];
}

export interface LiveKustomization extends Common {
  kind: "Kustomization";
  path: string;
  overlay: Overlay;
  postBuild: PostBuild | null;
  ignores: IgnoreRule[];
  /** The kubeconfig by which it applies to another cluster, or `""`. */
  remote: string;
  inventory: string[];
  /** Of a generated artifact, the revision that it was made from, if it tells. */
  appliedRevision: string;
}

export interface LiveSource extends Common {
  kind: "GitRepository" | "OCIRepository" | "Bucket";
  url: string;
  urlHadCredentials: boolean;
  /** Enough of the spec to make a copy. */
  spec: Mapping;
  revision: string;
  /** The repository that an OCI artifact says it was built from, or `""`. */
  builtFrom: string;
  /** Flux or Argo CD leaves it in the cluster when its manifest goes. */
  isKept: boolean;
}

export interface LiveHelmRelease extends Common {
  kind: "HelmRelease";
  /** Its path in a Git source, or else its name. */
  chart: string;
  valuesFrom: { kind: string; name: string }[];
  /** The chart's default values, as paths in its source. */
  valuesFiles: string[];
  /** Whether each commit of the source makes a new chart, and not only a new version. */
  followsRevision: boolean;
  /** Null from a controller too old to keep one. */
  inventory: string[] | null;
  /** Whether an install or an upgrade lasts until its stacks are ready. */
  waitsForStacks: boolean;
}

export interface LiveApplication extends Common {
  kind: "Application";
  sources: ArgoSource[];
  /** What Argo CD's hydrator renders into the branch that it then syncs. */
  drySource: ArgoSource | null;
  /** Those of Argo CD's build variables that all of its sources share. */
  variables: Record<string, string>;
  /** `cluster` is `""` for the one that Argo CD runs in. */
  destination: { cluster: string; namespace: string };
  automated: boolean;
  ignores: IgnoreRule[];
  respectsIgnores: boolean;
  replaces: boolean;
  applicationSet: string;
  inventory: string[];
  /** One for each source. */
  syncedRevisions: string[];
}

export interface LiveGenerator extends Common {
  kind: "ArtifactGenerator";
  pathPattern: Pick<Copy, "source" | "from"> | null;
}

interface LiveReader extends Common {
  kind: "HelmChart" | "ImageUpdateAutomation";
}

export type LiveApplier = LiveKustomization | LiveApplication;
export type LiveObject = LiveStack | LiveApplier | LiveSource | LiveHelmRelease | LiveGenerator | LiveReader;

/** Every cluster that we see. Each array is indexed once, so replace it when an object changes. */
export type Fleet = ReadonlyMap<string, readonly LiveObject[]>;

/** Names an object, in an index and in a sentence. */
export function idOf({ kind, namespace, name }: ObjectRef): string {
  return `${kind} ${namespace}/${name}`;
}

/** Keeps, by allow-list, what finding and editing need. Null for a kind that plays no part. */
export function toLiveObject(raw: unknown): LiveObject | null {
  const kind = textAt(raw, "kind");
  if (GROUPS.get(kind) !== groupOf(raw) || textAt(raw, "metadata", "name") === "") return null;
  const spec = get(raw, "spec");
  const common = readCommon(raw);

  switch (kind) {
    case "Terraform":
      return {
        ...common,
        kind,
        approvePlan: textAt(spec, "approvePlan"),
        planOnly: get(spec, "planOnly") === true,
        force: get(spec, "force") === true,
        hasPlanFile: makesPlanFile(spec),
        dependsOn: listAt(spec, "dependsOn").map((other) => ({ ...sourceRef(other, common.namespace), kind })),
        syncOptions: textAt(raw, "metadata", "annotations", ARGO_SYNC_OPTIONS).match(/[^,\s]+/g) ?? [],
      };
    case "Kustomization":
      return toKustomization(raw);
    case "GitRepository":
    case "OCIRepository":
    case "Bucket":
      return { ...common, kind, ...readSource(raw), isKept: isKept(raw) };
    case "HelmRelease":
      return { ...common, kind, ...readHelmRelease(raw) };
    case "Application":
      return { ...common, kind, ...readApplication(raw) };
    case "HelmChart":
    case "ImageUpdateAutomation":
      return { ...common, kind };
    case "ArtifactGenerator": {
      const pattern = textAt(spec, "pathPattern");
      return { ...common, kind, pathPattern: pattern === "" ? null : readAliased(spec, common.namespace, pattern) };
    }
    default:
      return null;
  }
}

export function toKustomization(raw: unknown): LiveKustomization {
  const spec = get(raw, "spec");
  return {
    ...readCommon(raw),
    kind: "Kustomization",
    path: textAt(spec, "path"),
    overlay: readOverlay(spec, "targetNamespace"),
    postBuild: readPostBuild(spec),
    ignores: readFluxIgnores(spec),
    remote: textAt(spec, "kubeConfig", "secretRef", "name") || textAt(spec, "kubeConfig", "configMapRef", "name"),
    inventory: readInventory(raw),
    appliedRevision: textAt(raw, "status", "lastAppliedOriginRevision") || textAt(raw, "status", "lastAppliedRevision"),
  };
}

export function makesPlanFile(stackSpec: unknown): boolean {
  return !get(stackSpec, "cloud") && get(stackSpec, "backendConfig", "disable") !== true;
}

function isKept(raw: unknown): boolean {
  const forFlux = ["annotations", "labels"].some((part) => textAt(raw, "metadata", part, FLUX_PRUNE) === "disabled");
  return forFlux || textAt(raw, "metadata", "annotations", ARGO_SYNC_OPTIONS).includes("Prune=false");
}

function readCommon(raw: unknown): Common {
  const self = { kind: textAt(raw, "kind"), ...identityOf({ value: raw }) };
  const label = (key: string): string => textAt(raw, "metadata", "labels", key);
  const claim = (kind: string, prefix = GROUPS.get(kind)): ObjectRef | null => {
    const name = label(`${prefix}/name`);
    return name === "" ? null : { kind, namespace: label(`${prefix}/namespace`), name };
  };
  const resourceSet = claim("ResourceSet", "resourceset.fluxcd.controlplane.io");
  // A tracking id that names another object was copied from it.
  const trackingId = textAt(raw, "metadata", "annotations", "argocd.argoproj.io/tracking-id");
  const ownSuffix = `:${groupOf(raw)}/${self.kind}:${self.namespace}/${self.name}`;
  const argo = trackingId.endsWith(ownSuffix)
    ? trackingId.slice(0, -ownSuffix.length)
    : label("argocd.argoproj.io/instance") || label("app.kubernetes.io/instance");

  const spec = get(raw, "spec");
  return {
    ...self,
    claims: { flux: claim("Kustomization"), helm: claim("HelmRelease"), resourceSet, argo },
    frozenBy: frozenBy(raw),
    suspended: get(spec, "suspend") === true,
    uses: sourcesIn(spec)
      .filter((reference) => self.kind !== "Application" && textAt(reference, "name") !== "")
      .map((reference) => sourceRef(reference, self.namespace)),
    copies: readCopies(spec, self.namespace),
    reads: textAt(raw, "metadata", "annotations", READS_ANNOTATION) || null,
  };
}

/** Wherever a spec of some kind may refer to a source. */
export function sourcesIn(spec: unknown): unknown[] {
  return [
    get(spec, "sourceRef"),
    get(spec, "chartRef"),
    get(spec, "chart", "spec", "sourceRef"),
    ...listAt(spec, "include").map((include) => get(include, "repository")),
    ...listAt(spec, "sources"),
  ];
}

function sourceRef(reference: unknown, namespace: string): ObjectRef {
  return {
    kind: textAt(reference, "kind") || "GitRepository",
    namespace: textAt(reference, "namespace") || namespace,
    name: textAt(reference, "name"),
  };
}

/** An ArtifactGenerator's `@alias/path`. */
function readAliased(spec: unknown, namespace: string, text: string): Pick<Copy, "source" | "from"> {
  const [alias, ...path] = text.slice(1).split("/");
  const source = listAt(spec, "sources").find((one) => textAt(one, "alias") === alias);
  return { source: sourceRef(source, namespace), from: path.join("/") };
}

function readCopies(spec: unknown, namespace: string): Copy[] {
  const included = listAt(spec, "include").map((one) => ({
    ...{ source: sourceRef(get(one, "repository"), namespace), from: textAt(one, "fromPath") },
    ...{ artifact: "", to: "", exclude: [], strategy: "" },
  }));
  const copied = listAt(spec, "artifacts").flatMap((artifact) =>
    listAt(artifact, "copy").map((one) => ({
      ...readAliased(spec, namespace, textAt(one, "from")),
      artifact: textAt(artifact, "name"),
      to: textAt(one, "to").replace(/^@artifact\//, ""),
      exclude: textsAt(one, "exclude"),
      strategy: textAt(one, "strategy"),
    })),
  );
  return [...included, ...copied];
}

export function frozenBy(object: unknown): string | null {
  for (const where of ["annotations", "labels"]) {
    for (const key of ["kustomize.toolkit.fluxcd.io/ssa", "kustomize.toolkit.fluxcd.io/reconcile"]) {
      const value = textAt(object, "metadata", where, key);
      if (/^(ifnotpresent|ignore|disabled)$/i.test(value)) return `${key}: ${value}`;
    }
  }
  return null;
}

function readInventory(raw: unknown): string[] {
  return listAt(raw, "status", "inventory", "entries").flatMap((entry) => {
    const [namespace = "", name = "", group = "", kind = ""] = textAt(entry, "id").split("_");
    return GROUPS.get(kind) === group ? [idOf({ kind, namespace, name })] : [];
  });
}

const COPIED_FIELDS = [
  ...["interval", "timeout", "ref", "provider", "secretRef", "serviceAccountName", "proxySecretRef", "verify"],
  ...["ignore", "sparseCheckout", "recurseSubmodules", "include"],
];

function readSource(raw: unknown): Omit<LiveSource, keyof Common | "isKept"> {
  const spec = get(raw, "spec");
  const url = textAt(spec, "url") || `${textAt(spec, "endpoint")}/${textAt(spec, "bucketName")}`;
  const artifact = get(raw, "status", "artifact");
  return {
    url: withoutCredentials(url),
    urlHadCredentials: withoutCredentials(url) !== url,
    spec: pick(spec, COPIED_FIELDS),
    revision: textAt(artifact, "revision"),
    builtFrom: withoutCredentials(textAt(artifact, "metadata", "org.opencontainers.image.source")),
  };
}

function readHelmRelease(raw: unknown): Omit<LiveHelmRelease, keyof Common> {
  const chart = get(raw, "spec", "chart", "spec");
  const valuesFiles = textsAt(chart, "valuesFiles");
  const inventory = get(raw, "status", "inventory") ? readInventory(raw) : null;
  // The inventory and this wait both came with helm-controller 1.5. Until its first install ends, a release doesn't tell.
  const isOld = inventory === null && listAt(raw, "status", "history").length > 0;
  return {
    chart: textAt(chart, "chart") || textAt(raw, "spec", "chartRef", "name"),
    valuesFrom: readReferences(listAt(raw, "spec", "valuesFrom")),
    valuesFiles: valuesFiles.length > 0 ? valuesFiles : [`${textAt(chart, "chart")}/values.yaml`],
    followsRevision: textAt(chart, "reconcileStrategy") === "Revision",
    inventory,
    waitsForStacks: !isOld && !skipsStacks(get(raw, "spec")),
  };
}

function readApplication(raw: unknown): Omit<LiveApplication, keyof Common> {
  const spec = get(raw, "spec");
  const cluster = textAt(spec, "destination", "name") || textAt(spec, "destination", "server");
  const isLocal = /^(in-cluster|https:\/\/kubernetes\.default\.svc(\.cluster\.local)?(:443)?\/?)$/.test(cluster);
  const variables = readBuildVariables(raw);
  const dry = get(spec, "sourceHydrator", "drySource");
  const automated = get(spec, "syncPolicy", "automated");
  const syncOptions = textsAt(spec, "syncPolicy", "syncOptions");
  const owner = listAt(raw, "metadata", "ownerReferences").find((ref) => textAt(ref, "kind") === "ApplicationSet");
  // `sync.revision` is what Argo CD compared with, which it has applied only if the two agree.
  const synced =
    textAt(raw, "status", "sync", "status") === "Synced"
      ? mappingAt(raw, "status", "sync")
      : listAt(raw, "status", "history").at(-1);
  return {
    sources: readArgoSources(spec).map((source) => withVariables(source, variables)),
    variables,
    drySource: dry ? readArgoSource(dry) : null,
    destination: { cluster: isLocal ? "" : cluster, namespace: textAt(spec, "destination", "namespace") },
    automated: Boolean(automated) && get(automated, "enabled") !== false,
    ignores: readArgoIgnores(spec),
    respectsIgnores: syncOptions.includes("RespectIgnoreDifferences=true"),
    replaces: syncOptions.includes("Replace=true"),
    applicationSet: textAt(owner, "name"),
    inventory: listAt(raw, "status", "resources")
      .filter((entry) => GROUPS.get(textAt(entry, "kind")) === textAt(entry, "group"))
      .map((entry) =>
        idOf({ kind: textAt(entry, "kind"), namespace: textAt(entry, "namespace"), name: textAt(entry, "name") }),
      ),
    syncedRevisions: get(synced, "revisions") ? textsAt(synced, "revisions") : [textAt(synced, "revision")],
  };
}
