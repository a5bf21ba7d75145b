import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import type { KubeObject } from "./kube-client";
import { PROJECT_ROOT } from "./programs";

export type TerraformVersion = "v1alpha1" | "v1alpha2";

const REAL_TERRAFORM_CRD = join(PROJECT_ROOT, "..", "shared", "crds", "tofu-controller.yaml");

/** Why a test on tofu-controller's own CRD must be skipped, or null. */
export function missingRealCrd(): string | null {
  return existsSync(REAL_TERRAFORM_CRD) ? null : "../shared/crds is absent";
}

export function realTerraformCrd(): KubeObject {
  return parse(readFileSync(REAL_TERRAFORM_CRD, "utf8")) as KubeObject;
}

/** A CRD that takes any fields. The last version is the stored one. */
export function minimalCrd(group: string, kind: string, plural: string, versions: string[]): KubeObject {
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind, plural },
      versions: versions.map((name) => ({
        name,
        served: true,
        storage: name === versions.at(-1),
        subresources: { status: {} },
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      })),
    },
  };
}

export function terraformCrd(versions: TerraformVersion[]): KubeObject {
  return minimalCrd("infra.contrib.fluxcd.io", "Terraform", "terraforms", versions);
}

export const FLUX_CRDS = [
  minimalCrd("kustomize.toolkit.fluxcd.io", "Kustomization", "kustomizations", ["v1"]),
  minimalCrd("source.toolkit.fluxcd.io", "GitRepository", "gitrepositories", ["v1"]),
  minimalCrd("source.toolkit.fluxcd.io", "OCIRepository", "ocirepositories", ["v1"]),
];
