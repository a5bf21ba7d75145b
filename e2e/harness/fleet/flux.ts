import { join } from "node:path";
import { stringify } from "yaml";
import { addCommits, createRepository, type Files, git } from "@/demo/git";
import { type Kind, type KubeObject, resources } from "@/demo/kube/objects";
import { addresses } from "@/demo/platform/definition";
import type { Terraform } from "@/demo/tofu/terraform";

export interface Repository {
  path: string;
  /** As Flux writes it. */
  revision: string;
}

export interface Repositories {
  manifests: Repository;
  code: Repository;
}

export function byTeam(stacks: Terraform[]): Map<string, Terraform[]> {
  const teams = new Map<string, Terraform[]>();
  for (const stack of stacks) {
    teams.set(stack.metadata.namespace, [...(teams.get(stack.metadata.namespace) ?? []), stack]);
  }
  return teams;
}

/** Bare repositories with the stacks' manifests, in a folder for each cluster and team, and with their code. */
export async function commitFleet(folder: string, clusters: string[], stacks: Terraform[]): Promise<Repositories> {
  async function commit(name: string, files: Files): Promise<Repository> {
    const path = join(folder, name);
    const author = { name: "Maintainer", email: "maintainer@example.com" };
    await createRepository(folder, name);
    await addCommits(path, [{ branch: "main", message: "Add the stacks", author, date: new Date(), files }]);
    return { path, revision: `main@sha1:${await git(path, "rev-parse", "main")}` };
  }
  const manifests = clusters.flatMap((cluster) =>
    stacks.map((stack) => [`${cluster}/${stack.metadata.namespace}/${stack.metadata.name}.yaml`, stringify(stack)]),
  );
  const code = stacks.map(({ spec }) => [`${spec.path?.slice(2)}/main.tf`, 'resource "terraform_data" "release" {}\n']);
  return {
    manifests: await commit("clusters.git", Object.fromEntries(manifests)),
    code: await commit("infrastructure.git", Object.fromEntries(code)),
  };
}

function ready(kind: Kind, namespace: string, name: string, spec: object, status: object): KubeObject {
  const lastTransitionTime = new Date().toISOString().replace(/\.\d+/, "");
  const conditions = [{ type: "Ready", status: "True", reason: "Succeeded", message: "", lastTransitionTime }];
  const { apiVersion } = resources[kind];
  return { apiVersion, kind, metadata: { namespace, name }, spec, status: { ...status, conditions } };
}

function source(namespace: string, name: string, url: string, { revision }: Repository): KubeObject {
  const spec = { interval: "1m", url, ref: { branch: "main" } };
  return ready("GitRepository", namespace, name, spec, { artifact: { revision } });
}

/** Flux's own source, and for each team a source of code and a Kustomization that lists its stacks. */
export function fluxObjects(cluster: string, stacks: Terraform[], { manifests, code }: Repositories): KubeObject[] {
  const sourceRef = { kind: "GitRepository", name: "flux-system" };
  const ofTeams = [...byTeam(stacks)].flatMap(([team, own]) => {
    const spec = { interval: "10m", path: `./${cluster}/${team}`, prune: true, sourceRef };
    const entries = own.map(({ metadata }) => ({
      id: `${team}_${metadata.name}_infra.contrib.fluxcd.io_Terraform`,
      v: "v1alpha2",
    }));
    const status = { lastAppliedRevision: manifests.revision, inventory: { entries } };
    return [
      source(team, "infrastructure", addresses.code, code),
      ready("Kustomization", "flux-system", team, spec, status),
    ];
  });
  return [source("flux-system", "flux-system", addresses.manifests, manifests), ...ofTeams];
}

/** The manifest, with the labels that its Kustomization adds. */
export function appliedByFlux(stack: Terraform): Terraform {
  const labels = {
    ...stack.metadata.labels,
    "kustomize.toolkit.fluxcd.io/name": stack.metadata.namespace,
    "kustomize.toolkit.fluxcd.io/namespace": "flux-system",
  };
  return { ...stack, metadata: { ...stack.metadata, labels } };
}
