import type { Files } from "@/demo/git";
import type { KubeObject } from "@/demo/kube/objects";
import type { Recording, Script } from "@/demo/tofu/runner";
import type { TerraformSpec } from "@/demo/tofu/terraform";

export interface CodeChange {
  /** Its commit's message. */
  message: string;
  code: Files;
  plan: Recording;
  /** Kept back until `pushLateChanges`, so that it supersedes a plan that Countersign has seen. */
  late?: boolean;
  /** Pushed to this branch, named `<number>-<words>`, as an open pull request. */
  branch?: string;
  /** That pull request has been merged. */
  isMerged?: boolean;
}

export interface StackDefinition extends Script {
  cluster: string;
  namespace: string;
  name: string;
  /**
   * Where the code comes from. By default, the code repository. `own` and `shared` put it beside the manifests, behind
   * a source that only this stack uses, or behind Flux's.
   */
  source?: "oci" | "own" | "shared";
  /** The manifest is a base, shared with the stacks of the same name in other clusters. */
  inBase?: boolean;
  /** Laid over the usual spec. An undefined value leaves the field out. */
  spec?: Partial<TerraformSpec>;
  changes?: CodeChange[];
  /** Drift that begins with `pushLateChanges`. A commit to its source before then would have turned it into a plan. */
  lateDrift?: Recording;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  /** Its `status.inventory`: the type, name and id of each resource. */
  inventory?: { t: string; n: string; id: string }[];
  /** Other objects that are committed to its cluster. No controller is played for them, so they keep the given status. */
  beside?: KubeObject[];
}

export interface Account {
  email: string;
  name: string;
  groups: string[];
  /** Shown under the name on the sign-in page. */
  description?: string;
}

/** The addresses that the clusters use. They can't resolve, so nothing reaches out by mistake. */
export const addresses = {
  manifests: "https://git.demo.invalid/platform/clusters.git",
  code: "https://git.demo.invalid/platform/infrastructure.git",
  image: (name: string): string => `oci://registry.demo.invalid/platform/${name}`,
};

export const imageTag = "stable";

export function clustersOf(stacks: StackDefinition[]): string[] {
  return [...new Set(stacks.map(({ cluster }) => cluster))];
}

/** The first cluster follows `main` of the code repository, and each other one a branch of its name. */
export function codeBranch(stacks: StackDefinition[], cluster: string): string {
  return cluster === stacks[0]?.cluster ? "main" : cluster;
}

export function isBesideManifests({ source }: StackDefinition): boolean {
  return source === "own" || source === "shared";
}

/** One stack for each folder of code beside the manifests. Those of one base share theirs. */
export function besideManifests(stacks: StackDefinition[]): StackDefinition[] {
  return [...new Map(stacks.filter(isBesideManifests).map((stack) => [codePath(stack), stack])).values()];
}

export function codePath(stack: StackDefinition): string {
  const path = `${stack.namespace}/${stack.name}`;
  if (!isBesideManifests(stack)) return path;
  return stack.inBase ? `terraform/${path}` : `terraform/${stack.cluster}/${path}`;
}
