import type { Logger } from "pino";
import { isInProgress } from "@/lib/rules/approval";
import type { Results } from "@/lib/change/results";
import type { Fleet } from "@/lib/cluster/fleet";
import type { ChannelConfig } from "@/lib/config/notifications";
import { WorkQueue } from "@/lib/queue/work-queue";
import { PACE } from "./sender";
import type { Message } from "@/lib/stack/news";
import { Notifier } from "./notifier";
import { Outbox } from "./outbox";
import { appliedNews, waitingNews } from "./stack-news";
import { type StackRef, stackKey } from "@/lib/stack/ref";
import { knownBy } from "@/lib/fleet/states";
import type { Phase } from "@/lib/stack/stack";
import { statusOf } from "@/lib/stack/state";
import { type Episode, EPISODE_KINDS } from "@/lib/stack/trouble/episode";
import type { ApprovalStore } from "@/lib/approval/store";
import type { PlanStore } from "@/lib/archive/store";
import type { Database } from "@/lib/db/tables";
import type { Archiver } from "@/lib/archive/archiver";
import type { Episodes } from "@/lib/troubleshooting/episodes";

interface NotificationParts {
  url: string;
  database: Database;
  fleet: Fleet;
  archiver: Pick<Archiver, "on" | "observed">;
  episodes: Episodes;
  results: Pick<Results, "lastUnchanged">;
  stores: { plans: Pick<PlanStore, "record">; approvals: Pick<ApprovalStore, "latestApproval" | "rejection"> };
  /** Whether a merged pull request's approved preview waits to be held against the stack's plan. */
  awaitsEarlyApproval(stack: StackRef): Promise<boolean>;
  log: Logger;
}

/** An apply that we learn of later than this is history. */
const NEWS_FOR_MS = 24 * 3_600_000;
/** An approved preview that is still not used after this long may need a person. */
const EARLY_PATIENCE_MS = 3_600_000;
/** After any other phase the plan may wait again, and would not be announced a second time. */
const ENDS_A_WAIT: Phase[] = ["ready", "deleting"];

/** Tells the channels what happens to the stacks. All that is true is announced at every change: the keys keep it to once. */
export class Notifications extends Notifier {
  /** A plan that can't be read often can a moment later, and would then be announced twice. */
  private readonly unread = new WorkQueue<StackRef>({
    keyOf: stackKey,
    run: async (ref) => {
      const lastUnchanged = await this.parts.results.lastUnchanged();
      const stack = this.parts.fleet.stack(ref);
      const waiting = stack && waitingNews(stack, this.parts.archiver.observed(ref), lastUnchanged(stack)?.revision);
      if (waiting) void this.announce(waiting);
    },
    onError: (err) => this.parts.log.error({ err }, "a waiting plan was not announced yet"),
  });
  private firstStart = Infinity;

  constructor(
    channels: ChannelConfig[],
    private readonly parts: NotificationParts,
    pace = PACE,
  ) {
    const { url, database, fleet, archiver, episodes, stores, log } = parts;
    super({
      ...{ url, channels, pace, log, outbox: new Outbox(database) },
      labelsOf: (ref) => fleet.stack(ref)?.labels ?? {},
      headlineOf: async (planId) => (await stores.plans.record(planId))?.risk.headline,
      isMoot: (message) => this.isMoot(message),
      isPremature: async ({ kind, stack, at }) =>
        kind === "plan-waiting" && Date.now() - Date.parse(at) < EARLY_PATIENCE_MS && parts.awaitsEarlyApproval(stack),
    });
    fleet.on("stack", (ref) => this.look(ref));
    archiver.on("seen", (ref) => this.look(ref));
    episodes.on("opened", (episode) => this.tell(episode));
  }

  /** Watches and delivers, which is the leader's work. Comes after the episodes have started. */
  override async start(): Promise<void> {
    await super.start();
    if (this.options.channels.length === 0) return;
    this.firstStart = await this.options.outbox.firstStart();
    this.unread.start();
    for (const stack of this.parts.fleet.stacks) this.look(stack);
  }

  override async stop(): Promise<void> {
    await Promise.all([this.unread.stop(), super.stop()]);
  }

  private tell({ id, kind, stack, summary }: Episode): void {
    void this.announce({ kind: kind === "drift" ? "drift" : "failed", key: id, stack, detail: summary });
  }

  private look(ref: StackRef): void {
    const { fleet, archiver, episodes } = this.parts;
    const stack = fleet.stack(ref);
    if (!stack || !this.unread.isOn) return;
    // A crash may have come between the start of an episode and its message.
    for (const episode of EPISODE_KINDS.map((kind) => episodes.openOf(ref, kind))) if (episode) this.tell(episode);

    const observed = archiver.observed(ref);
    const applied = appliedNews(stack, observed, Math.max(this.firstStart, Date.now() - NEWS_FOR_MS));
    if (applied) void this.announce(applied);
    const waiting = waitingNews(stack, observed);
    if (waiting?.planId) void this.announce(waiting);
    else if (waiting) this.unread.addAfter(this.options.pace.unreadMs, ref);
  }

  /** Nobody is called to a plan that has been decided, applied, reverted or replaced meanwhile. */
  private async isMoot({ kind, planId, stack: ref }: Message): Promise<boolean> {
    if (kind !== "plan-waiting") return false;
    const { fleet, archiver, episodes, stores } = this.parts;
    const observed = archiver.observed(ref);
    if (planId && observed.state === "archived" && observed.planId !== planId) return true;
    const approval = planId ? await stores.approvals.latestApproval(planId) : undefined;
    if (planId && (await stores.plans.record(planId))?.apply) return true;
    if (isInProgress(approval) || (planId && (await stores.approvals.rejection(planId)))) return true;
    const stack = fleet.stack(ref);
    if (!stack) return fleet.lacks(ref);
    return ENDS_A_WAIT.includes(statusOf(stack, knownBy({ observedPlans: archiver, episodes })).phase);
  }
}
