import { sha256 } from "@/lib/sha256";
import { SEAL_ANNOTATION } from "@/lib/stack/stack";
import { get, pick, pointerTo, textAt, type Mapping } from "@/lib/syntax/data";
import { kindOf } from "../build/resource";
import { SUBSTITUTE_ANNOTATION } from "../build/variables";
import type { LiveSource } from "../live";
import type { Site } from "../site";
import type { Built } from "../unit";
import { blockYaml } from "../yaml/text";
import { APPROVALS_ANNOTATION, APPROVALS_BRANCH, APPROVALS_FILE, APPROVALS_NAME } from "./names";

// What set-up writes, as data.

export const MARK = ["metadata", "annotations", APPROVALS_ANNOTATION];
export const SEAL = ["metadata", "annotations", SEAL_ANNOTATION];
export const APPROVE_PLAN = ["spec", "approvePlan"];
export const SUBSTITUTE = ["metadata", "annotations", SUBSTITUTE_ANNOTATION];

export const REFERENCE = { kind: "ConfigMap", name: APPROVALS_NAME, optional: true };

/**
 * Keeps substitution off for all but the marked stacks. A strategic merge would do the same, but would also drop the
 * blank fields and repeated `env` entries of every object.
 */
export const LEAVE_ALONE = {
  target: { annotationSelector: `!${APPROVALS_ANNOTATION}` },
  patch: blockYaml([{ op: "add", path: pointerTo(SUBSTITUTE), value: "disabled" }]),
};

/** A stack has the mark, and so has the HelmRelease that hands the variables on to one. */
export const MARKED_KINDS = ["Terraform", "HelmRelease"];

export const isMarked = ({ resource }: Built): boolean =>
  MARKED_KINDS.includes(kindOf(resource)) && get(resource.value, ...MARK) !== undefined;

export const isLeaveAlone = (patch: unknown): boolean =>
  textAt(patch, "target", "annotationSelector") === LEAVE_ALONE.target.annotationSelector;

export const isReference = (from: unknown): boolean =>
  textAt(from, "kind") === REFERENCE.kind && textAt(from, "name") === REFERENCE.name;

/** Readable, and with a hash, since `a-b/c` and `a/b-c` read the same. An applier may serve other clusters than its own. */
export function variableFor({ stack: { cluster, namespace, name }, unit }: Site): string {
  const id = [...(cluster === unit.home ? [] : [cluster]), namespace, name].join("/");
  return `cs_${id
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "_")
    .slice(0, 60)}_${sha256(id).slice(0, 8)}`;
}

/** Where a ConfigMap of approvals is. */
export interface Home {
  cluster: string;
  namespace: string;
}

export const fileFor = ({ cluster, namespace }: Home): string => `${cluster}/${namespace}/${APPROVALS_FILE}`;

/** How the applier's source reaches the repository, and whose commits it trusts. Each names objects in its namespace. */
const ACCESS = ["provider", "secretRef", "serviceAccountName", "proxySecretRef", "verify"];

/** The objects that bring a namespace's file to the cluster. `source` is the applier's. */
export function bringers(home: Home, source: LiveSource): Mapping[] {
  const { namespace } = home;
  const metadata = { name: APPROVALS_NAME, namespace };
  const access = pick(source.spec, ACCESS);
  const mustStay = source.namespace !== namespace && Object.keys(access).some((key) => source.spec[key] !== "generic");
  const ownSource = mustStay ? { name: `${APPROVALS_NAME}-${namespace}`, namespace: source.namespace } : metadata;
  const rbac = "rbac.authorization.k8s.io";
  const file = fileFor(home);
  return [
    {
      apiVersion: "source.toolkit.fluxcd.io/v1",
      kind: "GitRepository",
      metadata: ownSource,
      spec: {
        interval: "10s",
        url: source.url,
        ref: { branch: APPROVALS_BRANCH },
        ...access,
        // Only that file, and no folder of its name: a pushed kustomization.yaml could bring in anything.
        ignore: `/*\n!/${file}\n/${file}/`,
      },
    },
    {
      apiVersion: "kustomize.toolkit.fluxcd.io/v1",
      kind: "Kustomization",
      metadata,
      spec: {
        interval: "10m",
        retryInterval: "30s",
        sourceRef: { kind: "GitRepository", ...(mustStay ? ownSource : { name: APPROVALS_NAME }) },
        path: `./${home.cluster}/${namespace}`,
        targetNamespace: namespace,
        // Its account goes in the same commit as it does, so it could never finish pruning.
        prune: false,
        serviceAccountName: APPROVALS_NAME,
      },
    },
    { apiVersion: "v1", kind: "ServiceAccount", metadata },
    {
      apiVersion: `${rbac}/v1`,
      kind: "Role",
      metadata,
      rules: [
        {
          apiGroups: [""],
          resources: ["configmaps"],
          resourceNames: [APPROVALS_NAME],
          verbs: ["get", "create", "patch"],
        },
      ],
    },
    {
      apiVersion: `${rbac}/v1`,
      kind: "RoleBinding",
      metadata,
      roleRef: { apiGroup: rbac, kind: "Role", name: APPROVALS_NAME },
      subjects: [{ kind: "ServiceAccount", ...metadata }],
    },
  ];
}
