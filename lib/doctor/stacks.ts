import pLimit from "p-limit";
import { draft } from "@/lib/proposal/draft";
import type { Remote } from "@/lib/proposal/remotes";
import { isProtected } from "@/lib/guard/protection";
import { awaitsGuard } from "@/lib/guard/readiness";
import { findCode, findOrigin } from "@/lib/manifest/origin";
import { waitWarning } from "@/lib/manifest/release-wait";
import { messageOf, type Problem } from "@/lib/outcome";
import { refOf, type StackRef, stackKey } from "@/lib/stack/ref";
import { planNameOf } from "@/lib/stack/status-plan";
import type { Stack } from "@/lib/stack/stack";
import { warningsOf, whyUnreadable } from "@/lib/stack/warnings";
import { breathe } from "@/lib/turns";
import { within } from "./findings";
import { type Installation, isLocal } from "./installation";
import type { Status } from "./report";
import type { StackResult, StackVerdict } from "./stack-groups";
import { awaitsSync } from "@/lib/approval/awaits-sync";

const READS_AT_ONCE = 4;
/** All the stacks together may take as long as this many checks. */
const TIMEOUTS_FOR_ALL = 4;
const ANY_REVISION = `main@sha1:${"0".repeat(40)}`;
const ANY_SEAL = `v1-${"0".repeat(64)}`;

type Topic = StackVerdict["topic"];

function verdictOf(topic: Topic, status: Status, { reason, detail, snippet }: Problem): StackVerdict {
  return { topic, status, reason, detail, snippet };
}

const outOfTime = (topic: Topic): StackVerdict => ({ topic, status: "unchecked", reason: "out-of-time" });

/** Only a stack that waits for people is at fault if they can't read or approve its plans. */
const severityFor = ({ mode }: Stack): "fault" | "warning" => (mode === "manual" ? "fault" : "warning");

async function planVerdict(stack: Stack, installation: Installation, deadline: number): Promise<StackVerdict> {
  const { fleet, guarding, timeoutMs } = installation;
  const readsSecrets = fleet.clusters.get(stack.cluster)?.config.readSecrets ?? false;
  const bySpec = whyUnreadable(stack, readsSecrets, guarding.guards(stack));
  if (bySpec) return verdictOf("plan", bySpec.reason === "no-plan-file" ? "note" : severityFor(stack), bySpec);
  if (stack.phase !== "awaiting-approval") return { topic: "plan", status: "ok" };
  if (Date.now() > deadline) return outOfTime("plan");
  const problem = await within(timeoutMs, installation.pendingPlanProblem(stack), "late" as const);
  if (problem === "late") return outOfTime("plan");
  if (problem === "unread") return { topic: "plan", status: "unchecked", reason: "not-read" };
  if (!problem) return { topic: "plan", status: "ok" };
  return verdictOf("plan", "fault", { ...problem, reason: "plan-unreadable" });
}

/** A server with no guard at all has one finding for that, among the guard's. */
function unguardedVerdict(stack: Stack, { guarding, settings }: Installation): StackVerdict | null {
  if (stack.mode !== "manual" || !stack.hasPlanFile) return null;
  const isRefused = settings.approvals.unguarded === "refuse";
  if (isLocal(settings)) return isRefused ? { topic: "state", status: "note", reason: "unguarded-local" } : null;
  if (!guarding.config || guarding.stateOf(stack).state !== "unguarded") return null;
  return isRefused
    ? { topic: "state", status: "fault", reason: "unguarded" }
    : { topic: "state", status: "warning", reason: "unguarded-allowed" };
}

const previewed = new WeakMap<readonly Stack[], Set<string>>();

/** The Branch Planner also takes stacks that don't mention it. Only their copies show that. */
function hasUnscopedPreviews(stack: Stack, all: readonly Stack[]): boolean {
  const keys =
    previewed.get(all) ?? new Set(all.flatMap(({ previewOf }) => (previewOf ? stackKey(previewOf.primary) : [])));
  previewed.set(all, keys);
  return stack.previewScope === "all" || (stack.previewScope === null && keys.has(stackKey(stack)));
}

function stateVerdicts(stack: Stack, installation: Installation, isUnderWay: boolean): StackVerdict[] {
  const { fleet, guarding } = installation;
  const left = warningsOf(stack, findCode(stack, fleet.objects)?.heldAt ?? null, isProtected(guarding, stack))
    .filter(({ kind }) => kind === "forced" || (!isUnderWay && (kind === "armed" || kind === "held")))
    .map(({ kind, detail }): StackVerdict => ({ topic: "state", status: "warning", reason: kind, detail }));
  if (hasUnscopedPreviews(stack, fleet.stacks))
    left.push({ topic: "state", status: "warning", reason: "previews-unscoped" });
  const guard = guarding.stateOf(stack);
  if (guard.state === "broken")
    left.push({ topic: "state", status: "fault", reason: "guard-broken", detail: guard.fault });
  if (guard.state === "elsewhere") left.push({ topic: "state", status: "warning", reason: "guard-elsewhere" });
  const unguarded = unguardedVerdict(stack, installation);
  if (unguarded) left.push(unguarded);
  return left.length > 0 ? left : [{ topic: "state", status: "ok" }];
}

/** Follows stacks to Git, and makes the edit that approving would, without committing it. */
class Prover {
  private readonly fetches = new Map<Remote, Promise<string | null>>();

  constructor(private readonly installation: Installation) {}

  /** Starts the fetch of the stack's repository, so that slow ones are waited for side by side. */
  prepare(stack: Stack): void {
    const origin = findOrigin(stack, this.installation.fleet.objects);
    const remote = origin.ok && stack.mode === "manual" ? this.installation.remotes.find(origin.value.url) : null;
    if (remote?.ok) void this.fetchFailure(remote.value);
  }

  async verdicts(stack: Stack, deadline: number): Promise<StackVerdict[]> {
    const { fleet, remotes } = this.installation;
    const origin = findOrigin(stack, fleet.objects);
    const remote = origin.ok ? remotes.find(origin.value.url) : origin;
    const hasAlternatives = origin.ok && origin.value.alternatives.some(({ url }) => remotes.find(url).ok);
    if (!remote.ok && !hasAlternatives) return [verdictOf("git", severityFor(stack), remote.problem)];
    const found: StackVerdict = { topic: "git", status: "ok" };
    if (stack.mode !== "manual") return [found];
    const detail = remote.ok ? await this.fetchFailure(remote.value) : null;
    if (detail !== null) return [found, { topic: "edit", status: "unchecked", reason: "git", detail }];
    return [found, Date.now() > deadline ? outOfTime("edit") : await this.prove(stack)];
  }

  /** One fetch of each repository serves all of its stacks, whether it works or not. */
  private fetchFailure(remote: Remote): Promise<string | null> {
    const { timeoutMs } = this.installation;
    const late = `The fetch did not finish within ${timeoutMs / 1000} seconds.`;
    const failure = (): Promise<string | null> => remote.fetch().then(() => null, messageOf);
    const fetched = this.fetches.get(remote) ?? within(timeoutMs, failure(), late);
    this.fetches.set(remote, fetched);
    return fetched;
  }

  private async prove(stack: Stack): Promise<StackVerdict> {
    const { fleet, guarding, timeoutMs } = this.installation;
    // The plan that the stack would make of its source as it is now.
    const revision = findCode(stack, fleet.objects)?.revision ?? stack.plannedRevision ?? ANY_REVISION;
    const seal = guarding.guards(stack) ? ANY_SEAL : undefined;
    const intent = { kind: "approve" as const, planName: planNameOf(revision), revision, seal };
    const maxAgeMs = timeoutMs * (TIMEOUTS_FOR_ALL + 1);
    const drafted = await within(
      timeoutMs,
      draft(this.installation, [{ stack: refOf(stack), intent }], maxAgeMs),
      null,
    );
    if (!drafted) return outOfTime("edit");
    if (!drafted.ok)
      return verdictOf("edit", drafted.problem.code === "unavailable" ? "unchecked" : "fault", drafted.problem);
    // An edit on the approvals branch doesn't look at the stack's release.
    const wait = stack.usesApprovalsBranch ? waitWarning(stack, fleet.objects) : null;
    const detail = [...drafted.value.warnings, ...(wait ? [wait] : [])].join(" ");
    return detail === ""
      ? { topic: "edit", status: "ok" }
      : { topic: "edit", status: "warning", reason: "edit-warns", detail };
  }
}

async function underWay({ approvals, fleet, guarding, timeoutMs }: Installation): Promise<Set<string>> {
  const read = async (): Promise<string[]> => {
    const moving = (await approvals.unsettledApprovals())
      .filter(({ state, release }) => state !== "stalled" && release.state !== "declined")
      .map(({ stack }) => stackKey(stack));
    const doubted = fleet.stacks.filter((one) => !isProtected(guarding, one) || findCode(one, fleet.objects)?.heldAt);
    for (const stack of doubted) if (await awaitsSync(approvals, stack)) moving.push(stackKey(stack));
    return moving;
  };
  // Without the database, a hold or an approval in Git is reported whether it is under way or not.
  return new Set(await within(timeoutMs, read(), []).catch(() => []));
}

/** The verdicts on every stack but previews, which manage nothing. */
export async function checkStacks(installation: Installation): Promise<StackResult[]> {
  const { fleet, timeoutMs } = installation;
  const deadline = Date.now() + timeoutMs * TIMEOUTS_FOR_ALL;
  const stacks = fleet.stacks.filter(({ isPreview, phase }) => !isPreview && phase !== "deleting");
  const isAway = ({ cluster }: StackRef): boolean => !fleet.isCurrent(cluster);
  const prover = new Prover(installation);
  for (const stack of stacks) if (!isAway(stack)) prover.prepare(stack);
  const followed = await underWay(installation);
  const reading = pLimit(READS_AT_ONCE);

  const verdictsOn = async (stack: Stack): Promise<StackVerdict[]> => {
    if (isAway(stack)) return [{ topic: "all", status: "unchecked", reason: "cluster-away" }];
    return [
      ...stateVerdicts(stack, installation, followed.has(stackKey(stack))),
      ...(await prover.verdicts(stack, deadline)),
    ];
  };
  const ownFault = (error: unknown): StackVerdict => ({
    topic: "all",
    status: "fault",
    reason: "internal",
    detail: messageOf(error),
  });
  // The guard will receive the plans of a stack that waits for it, whatever the controller stores.
  const policy = { guarding: installation.guarding, unguarded: installation.settings.approvals.unguarded };
  const plans = stacks.map((stack) =>
    isAway(stack) || stack.mode === "drift-only" || awaitsGuard(policy, stack)
      ? undefined
      : reading(planVerdict, stack, installation, deadline).catch(ownFault),
  );
  const results: StackResult[] = [];
  for (const stack of stacks) {
    results.push({ stack: refOf(stack), verdicts: await verdictsOn(stack).catch((error) => [ownFault(error)]) });
    // A proof keeps the thread, which in a server also answers requests.
    await breathe();
  }
  for (const [index, verdict] of (await Promise.all(plans)).entries())
    if (verdict) results[index]?.verdicts.unshift(verdict);
  return results;
}
