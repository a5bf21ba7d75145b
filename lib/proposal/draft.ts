import { randomBytes } from "node:crypto";
import { clusterAway, type Fleet } from "@/lib/cluster/fleet";
import type { Identity } from "@/lib/git/types";
import { type User, personOf } from "@/lib/user";
import { findApprovalsFile } from "@/lib/manifest/approvals-branch/location";
import { type EditRequest, Editor, type TreeEdit } from "@/lib/manifest/edit";
import { findReleaseOrigin } from "@/lib/manifest/mount";
import { findOrigin, type GitLocation } from "@/lib/manifest/origin";
import { done, type Outcome } from "@/lib/outcome";
import { groupBy } from "@/lib/group-by";
import { type StackRef, stackKey } from "@/lib/stack/ref";
import { editsOnBranch, findEntry, lacksPolicy } from "./approvals-branch";
import { branchFor } from "./branch-names";
import { inTurns } from "./in-turns";
import { isOnApprovalsBranch, type Proposal } from "./records";
import { type Remote, remoteFailure, type Remotes } from "./remotes";
import { checkSignatures } from "./signatures";
import { authorName } from "./wording";

/** An edit that has been worked out and proved, and not made. */
export interface Draft extends TreeEdit {
  requests: EditRequest[];
  remote: Remote;
  base: string;
}

export interface DraftDeps {
  fleet: Fleet;
  remotes: Remotes;
}

export async function editsAt(
  { fleet }: { fleet: Fleet },
  remote: Remote,
  { base, commit }: { base: string; commit: string },
  requests: EditRequest[],
): Promise<Outcome<TreeEdit>> {
  if (isOnApprovalsBranch({ requests })) return editsOnBranch(remote, commit, requests);
  const tree = await remote.git.tree(commit);
  const editor = new Editor(requests, {
    fleet: fleet.objects,
    tree,
    urls: remote.urls,
    branch: base,
    holds: remote.config.holds,
  });
  for (;;) {
    const result = await inTurns(() => editor.next());
    if (result) return result;
  }
}

/** In local mode the user's own Git may sign, and GitHub signs for an App. */
function landsUnsigned({ remotes }: DraftDeps, drafted: Pick<Draft, "requests" | "remote">): boolean {
  const { signingKey, app } = drafted.remote.config;
  const isDirect = [deliveryOf(drafted), deliveryOf(drafted, true)].includes("direct");
  return isDirect && !signingKey && !app && !remotes.isLocal;
}

async function draftAt(
  deps: DraftDeps,
  { url, branch }: GitLocation,
  requests: EditRequest[],
  maxAgeMs: number,
): Promise<Outcome<Draft>> {
  const found = deps.remotes.find(url);
  if (!found.ok) return found;
  const remote = found.value;
  try {
    const tip = await remote.tipOf(branch, maxAgeMs);
    if (!tip.ok) return tip;
    const edits = await editsAt(deps, remote, tip.value, requests);
    if (!edits.ok) return edits;
    const { base } = tip.value;
    const signed = checkSignatures(deps.fleet.objects, {
      ...{ urls: remote.urls, base },
      landsUnsigned: edits.value.edits.length > 0 && landsUnsigned(deps, { requests, remote }),
    });
    if (!signed.ok) return signed;
    return done({ ...edits.value, warnings: [...edits.value.warnings, ...signed.value], requests, remote, base });
  } catch (error) {
    return remoteFailure(error);
  }
}

async function draftOnBranch(
  deps: DraftDeps,
  requests: [EditRequest, ...EditRequest[]],
  maxAgeMs: number,
): Promise<Outcome<Draft>> {
  const startedAt = performance.now();
  const age = (): number => maxAgeMs + performance.now() - startedAt;
  const located: EditRequest[] = [];
  for (const request of requests) {
    const found = request.onBranch
      ? done(request.onBranch)
      : await findEntry(deps, request.stack, age()).catch(remoteFailure);
    if (!found.ok) return found;
    const gap = lacksPolicy(deps.fleet, request.stack);
    // Without a guard we don't watch the policy, and planning again approves nothing.
    if (gap && (gap.problem.code === "refused" || request.intent.kind === "approve")) return gap;
    located.push({ ...request, onBranch: found.value });
  }
  const file = findApprovalsFile(requests[0].stack, deps.fleet.objects);
  return file.ok ? draftAt(deps, file.value, located, age()) : file;
}

/**
 * Finds the repository from the first request, and edits its newest tree.
 * A mirror younger than `maxAgeMs` will do for a preview.
 */
export async function draft(
  deps: DraftDeps,
  requests: [EditRequest, ...EditRequest[]],
  maxAgeMs: number,
): Promise<Outcome<Draft>> {
  const [{ stack, intent }] = requests;
  if (!deps.fleet.isCurrent(stack.cluster)) return clusterAway(stack.cluster);
  const isValue = requests.every((one) => one.intent.kind === "approve" || one.intent.kind === "replan");
  if (isValue && deps.fleet.stack(stack)?.usesApprovalsBranch) return draftOnBranch(deps, requests, maxAgeMs);
  const forbidden = deps.fleet.clusters.get(stack.cluster)?.forbiddenKinds ?? [];
  const blindSpot = `Countersign's own account may not list and watch ${forbidden.join(", ")} in cluster ${stack.cluster}.`;

  const { objects } = deps.fleet;
  const origin =
    intent.kind === "mount" ? findReleaseOrigin(stack.cluster, intent, objects) : findOrigin(stack, objects);
  if (!origin.ok) {
    const { problem } = origin;
    return forbidden.length > 0
      ? { ok: false, problem: { ...problem, detail: `${problem.detail} ${blindSpot}` } }
      : origin;
  }
  let result = await draftAt(deps, origin.value, requests, maxAgeMs);
  for (const alternative of origin.value.alternatives) {
    if (result.ok) break;
    const other = await draftAt(deps, alternative, requests, maxAgeMs);
    if (other.ok) result = other;
  }
  if (result.ok && Object.keys(result.value.holds).length > 0 && forbidden.length > 0) {
    result.value.warnings.push(`${blindSpot} If one of those reads the held source, it is held too.`);
  }
  if (result.ok && intent.kind === "unlock" && deps.fleet.stack(stack)?.usesApprovalsBranch) {
    result.value.warnings.push(
      `This changes the manifest on ${result.value.base}: the approvals branch can set only approvePlan.`,
    );
  }
  return result;
}

/** Makes one draft of those for each repository and branch, in the mirrors that they were just drafted from. */
export async function draftTogether<T extends { draft: Draft }>(
  deps: DraftDeps,
  all: T[],
): Promise<{ items: T[]; drafted: Outcome<Draft> }[]> {
  const groups = [];
  for (const items of groupBy(all, (item) => `${item.draft.remote.config.url} ${item.draft.base}`).values()) {
    const [first, ...rest] = items.flatMap((item) => item.draft.requests);
    const [only, other] = items;
    if (!first || !only) continue;
    groups.push({ items, drafted: other ? await draft(deps, [first, ...rest], Infinity) : done(only.draft) });
  }
  return groups;
}

/** Whether what we hold of the stack is so now. Only then does its absence mean that it is gone. */
export function isWatched({ fleet }: { fleet: Fleet }, stack: StackRef): boolean {
  return fleet.isCurrent(stack.cluster) && fleet.watches(stack);
}

export function heldFor({ holds }: Pick<Proposal, "holds">, stack: StackRef): string | null {
  return holds[stackKey(stack)] ?? null;
}

/** `isUpkeep`: Countersign makes the change by itself, and it approves nothing new. */
export function deliveryOf(drafted: Pick<Draft, "requests" | "remote">, isUpkeep = false): Proposal["delivery"] {
  const { forge, delivery, releaseDelivery } = drafted.remote.config;
  const unattended = forge === "git" ? "direct" : "auto-merge";
  const asked = delivery ?? (isOnApprovalsBranch(drafted) ? unattended : "pull-request");
  // We merge upkeep where the forge lets us. A release only disarms, and nothing new is planned under its hold.
  return isUpkeep ? (releaseDelivery ?? (forge !== "git" && asked === "pull-request" ? "auto-merge" : asked)) : asked;
}

type ProposalParts = Pick<Proposal, "kind" | "text"> &
  Partial<Pick<Proposal, "status" | "approvalIds">> & { id?: string | undefined };

/** `user` is null for what Countersign does by itself. */
export function newProposal(
  deps: { committer: Identity },
  { requests, remote, base, holds }: Pick<Draft, "requests" | "remote" | "base" | "holds">,
  user: User | null,
  { kind, text, id = randomBytes(6).toString("hex"), status = null, approvalIds = [] }: ProposalParts,
): Proposal {
  const isUpkeep = kind === "release" || (user === null && kind !== "approve");
  return {
    id,
    kind,
    requests,
    approvalIds,
    by: user && personOf(user),
    author: user ? { name: authorName(user.name), email: user.email ?? deps.committer.email } : deps.committer,
    text,
    status,
    repository: remote.config.url,
    base,
    branch: branchFor(remote.config, kind, id),
    delivery: deliveryOf({ requests, remote }, isUpkeep),
    state: "pending",
    createdAt: new Date().toISOString(),
    commit: null,
    holds,
    pullRequest: null,
    closing: null,
    landedAt: null,
    mergedBy: null,
    note: null,
  };
}
