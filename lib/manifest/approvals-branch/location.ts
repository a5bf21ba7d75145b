import { posix } from "node:path";
import { cached } from "@/lib/cached";
import { done, type Outcome } from "@/lib/outcome";
import type { StackRef } from "@/lib/stack/ref";
import { findApplier } from "../applier";
import { clusterIndex, findLive } from "../fleet";
import { type Fleet, idOf, type LiveApplier, type LiveKustomization } from "../live";
import { findStack, type GitLocation, originOf } from "../origin";
import { refused } from "../refusal";
import { repositoryKey } from "../repo-url";
import { APPROVALS_BRANCH, APPROVALS_FILE, APPROVALS_NAME, isApprovalsBranch } from "./names";

/** The file in Git from which one ConfigMap of approvals comes. `path` is the file's own. */
export interface ApprovalsFile extends GitLocation {
  branch: string;
  /** Where the ConfigMap is. Its stacks are in another cluster if their applier has a kubeconfig. */
  cluster: string;
  namespace: string;
}

const SET_UP = "Set the stack up again, or add the lines that Set up gives.";

export const keyOfFile = ({ url, branch, path }: ApprovalsFile): string => `${repositoryKey(url)} ${branch}:${path}`;

export function readsApprovals(applier: LiveApplier): applier is LiveKustomization {
  const sources = applier.kind === "Kustomization" ? applier.postBuild?.substituteFrom : undefined;
  return sources?.some(({ kind, name }) => kind === "ConfigMap" && name === APPROVALS_NAME) ?? false;
}

/** Why no value from a branch can safely get to a stack that is applied so. */
export function whyNoVariables(applier: LiveApplier, isOfResourceSet: boolean): string | null {
  if (applier.kind === "Application") {
    return (
      "Argo CD applies the stack, and checks nothing that it takes from a second source. Whoever can push to the " +
      "approvals branch could then set any value of a chart, or turn on `auto`."
    );
  }
  return isOfResourceSet ? "A ResourceSet makes the stack, so Flux's variables don't reach it." : null;
}

function fileOf(applier: LiveKustomization, cluster: string, fleet: Fleet): Outcome<ApprovalsFile> {
  const origin = originOf({ applier, home: cluster, release: null }, fleet);
  if (!origin.ok) return origin;
  const { url, branch, syncedCommit } = origin.value;
  // Whoever can make a Kustomization must not be able to have us write to a branch with code.
  if (branch === null || !isApprovalsBranch(branch)) {
    return refused("not-set-up", `The source of ${idOf(applier)} must follow the branch ${APPROVALS_BRANCH}.`);
  }
  const path = posix.join("/", applier.path, APPROVALS_FILE).slice(1);
  return done({ url, branch, path, syncedCommit, cluster, namespace: applier.namespace });
}

const found = new WeakMap<Fleet, ApprovalsFile[]>();

function allFiles(fleet: Fleet): ApprovalsFile[] {
  const filesIn = (cluster: string): ApprovalsFile[] =>
    clusterIndex(fleet, cluster).appliers.flatMap((applier) => {
      if (applier.kind !== "Kustomization" || applier.name !== APPROVALS_NAME) return [];
      const file = fileOf(applier, cluster, fleet);
      return file.ok ? file.value : [];
    });
  return cached(found, fleet, () => [...fleet.keys()].flatMap(filesIn));
}

const isShared = (file: ApprovalsFile, fleet: Fleet): boolean =>
  allFiles(fleet).filter((other) => other.path === file.path && keyOfFile(other) === keyOfFile(file)).length > 1;

/** Every file that just one ConfigMap comes from. */
export function approvalsFiles(fleet: Fleet): ApprovalsFile[] {
  return allFiles(fleet).filter((file) => !isShared(file, fleet));
}

/** Where in Git a stack's approvals go, by the live objects alone. */
export function findApprovalsFile(stack: StackRef, fleet: Fleet): Outcome<ApprovalsFile> {
  const live = findStack(stack, fleet);
  const applied = live.ok ? findApplier(live.value, stack.cluster, fleet) : live;
  if (!applied.ok) return applied;
  const { applier, home } = applied.value;
  if (!readsApprovals(applier)) {
    const lack = `${idOf(applier)} takes no variables from the ConfigMap ${APPROVALS_NAME}`;
    return refused(
      "not-set-up",
      `${lack}, so no approval would reach the stack. If set-up was just merged, wait for the next sync. Otherwise: ${SET_UP}`,
    );
  }
  const ref = { kind: "Kustomization", namespace: applier.namespace, name: APPROVALS_NAME };
  const bringer = findLive(fleet, home, ref);
  if (bringer?.kind !== "Kustomization") {
    return refused("not-set-up", `${idOf(ref)}, which brings approvals to the cluster, is missing. ${SET_UP}`);
  }
  const file = fileOf(bringer, home, fleet);
  if (!file.ok || !isShared(file.value, fleet)) return file;
  return refused(
    "variable-shared",
    `Another cluster or namespace reads ${file.value.path} on ${file.value.branch} too, so an approval would reach both. Give ${idOf(ref)} a path of its own.`,
  );
}
