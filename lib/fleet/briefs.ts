import { isDeepStrictEqual } from "node:util";
import { LRUCache } from "lru-cache";
import { upTo } from "@/lib/cached";
import type { Logger } from "pino";
import { selectionFor } from "@/lib/approval/case-file";
import type { Ledger } from "@/lib/approval/ledger";
import type { Rulebook } from "@/lib/approval/rulebook";
import type { ObservedPlans } from "@/lib/archive/observed-plans";
import type { PlanRecord, PlanStore } from "@/lib/archive/store";
import type { Fleet } from "@/lib/cluster/fleet";
import { findCode } from "@/lib/manifest/origin";
import type { PlanFront } from "@/lib/plan/indexer";
import { verbOf } from "@/lib/plan/review/entry";
import { counted } from "@/lib/plan/review/wording";
import { remoteFailure, type Remotes } from "@/lib/proposal/remotes";
import { doubling, WorkQueue } from "@/lib/queue/work-queue";
import { quorumsIn } from "@/lib/rules/assess";
import type { Quorum } from "@/lib/rules/quorum";
import { shorten } from "@/lib/shorten";
import { refOf, type StackRef, stackKey } from "@/lib/stack/ref";
import type { Stack } from "@/lib/stack/stack";
import { commitsOf, type ManifestCommits, type PlanCommits, withManifestCommits } from "./plan-commits";

/** What the inbox says of a waiting plan, beyond its record. */
export interface Brief {
  /** The change that its page opens on. Null if it changes no resource. */
  lead: string | null;
  quorums: Quorum[];
  /** Null if they are not known. */
  commits: PlanCommits | null;
}

interface BriefsDeps {
  fleet: Fleet;
  remotes: Remotes;
  plans: PlanStore;
  observedPlans: ObservedPlans;
  ledger: Ledger;
  rules: Rulebook;
  manifestHistories: { of(plan: PlanRecord, isPending: boolean): Promise<ManifestCommits> };
  log: Logger;
}

/** When thousands wait, the rest are read once somebody lists them. */
const MAX_READ_AHEAD = 200;
const ADDRESS_LENGTH = 200;
const RETRY = doubling(60_000, 900_000);

function leadOf({ opening: { cards, counts } }: PlanFront): string | null {
  const first = cards.find(({ entry }) => entry.section === "changes")?.entry;
  const changes = Object.values(counts.actions).reduce((sum, count) => sum + count, 0);
  const others = changes > 1 ? `, and ${counted(changes - 1, "other change")}` : "";
  return first ? `${verbOf(first)} ${shorten(first.address, ADDRESS_LENGTH)}${others}` : null;
}

/** Reads each waiting plan and its commits in the background, so that a list never waits for Git. */
export class Briefs {
  /** By stack. From `retryAt` on, Git may have more to say. */
  private readonly known = new LRUCache<string, { plan: string; brief: Brief; retryAt: number; tries: number }>(
    upTo(20_000),
  );
  /** The stacks that a page has shown while theirs was due. */
  private readonly missed = new Set<string>();
  private readonly work = new WorkQueue<StackRef>({
    keyOf: stackKey,
    run: (ref) => this.read(ref),
    onError: (err, ref) => this.deps.log.warn({ err, stack: stackKey(ref) }, "a plan was not summed up for the inbox"),
  }).start();

  constructor(
    private readonly deps: BriefsDeps,
    private readonly changed: (stack: StackRef) => void,
  ) {}

  of(ref: StackRef, planId: string): Brief | null {
    const known = this.known.get(stackKey(ref));
    return known?.plan === planId ? known.brief : null;
  }

  /** For a row that is shown. Its page hears of the answer. */
  want(ref: StackRef, planId: string): void {
    const known = this.known.get(stackKey(ref));
    if (known?.plan === planId && performance.now() < known.retryAt) return;
    this.missed.add(stackKey(ref));
    this.work.add(refOf(ref));
  }

  planSeen(ref: StackRef): void {
    // A renamed plan keeps its id, and may have other commits.
    const known = this.known.get(stackKey(ref));
    if (known) known.retryAt = 0;
    // On a laptop, nothing is cloned until a page needs it.
    if (!this.deps.remotes.isLocal && this.known.size + this.work.size < MAX_READ_AHEAD) this.work.add(ref);
  }

  idle(): Promise<void> {
    return this.work.idle();
  }

  stop(): Promise<void> {
    return this.work.stop();
  }

  private async read(ref: StackRef): Promise<void> {
    const { fleet, observedPlans, plans } = this.deps;
    const [key, stack, observed] = [stackKey(ref), fleet.stack(ref), observedPlans.observed(ref)];
    const isWaiting = stack?.phase === "awaiting-approval" && !stack.isPreview && observed.state === "archived";
    const plan = isWaiting ? await plans.record(observed.planId) : undefined;
    if (!stack || !plan) return void this.known.delete(key);

    const selection = await selectionFor(this.deps, plan, stack);
    const brief = {
      lead: leadOf(await plans.indexes.front(plan.id)),
      quorums: selection ? quorumsIn({ rules: selection.rules, changes: selection.head.changes }) : [],
      commits: await this.commits(stack, plan),
    };
    const isNews = !isDeepStrictEqual(this.of(ref, plan.id), brief);
    // An applier may report a commit only after the plan that it caused.
    // While Git answers the same, it is asked less often: each open inbox would have it run for a hundred plans a minute.
    const tries = isNews || !brief.commits ? 1 : (this.known.get(key)?.tries ?? 0) + 1;
    const retryAt = brief.commits?.newest ? Infinity : performance.now() + RETRY(tries);
    this.known.set(key, { plan: plan.id, brief, retryAt, tries });
    if (this.missed.delete(key) && isNews) this.changed(ref);
  }

  private async commits(stack: Stack, plan: PlanRecord): Promise<PlanCommits | null> {
    const { fleet, remotes, ledger } = this.deps;
    const code = findCode(stack, fleet.objects);
    const url = plan.code.url ?? (code?.kind === "GitRepository" ? code.url : null);
    const remote = url === null ? null : remotes.find(url);
    try {
      const approvalFiles = remote?.ok && (await ledger.read.approvalFiles(remote.value.config.url));
      const ofCode = approvalFiles ? await commitsOf(remote.value, plan, stack.inputs, approvalFiles) : null;
      // Building manifests is dear, so only where the code is no cause. It has no part in destroying the whole stack.
      if (ofCode?.newest && !stack.destroy) return ofCode;
      return withManifestCommits(ofCode, await this.deps.manifestHistories.of(plan, true));
    } catch (error) {
      // The row does without, and the plan's page says what is wrong with Git.
      remoteFailure(error);
      return null;
    }
  }
}
