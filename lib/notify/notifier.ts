import { setImmediate as nextTurn } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { upTo } from "@/lib/cached";
import { Counter, Gauge, type Registry } from "prom-client";
import type { ChannelConfig } from "@/lib/config/notifications";
import { messageOf } from "@/lib/outcome";
import { WorkQueue } from "@/lib/queue/work-queue";
import { selectsStack } from "@/lib/rules/selection";
import { sha256 } from "@/lib/sha256";
import { shorten } from "@/lib/shorten";
import { refOf, type StackRef, stackKey, stackPath } from "@/lib/stack/ref";
import { Sender, type SenderOptions, GIVE_UP_MS } from "./sender";
import type { Announcer, News } from "@/lib/stack/news";
import type { Addressed } from "./outbox";
import { WORDS } from "./wording";

interface NotifierOptions extends SenderOptions {
  channels: ChannelConfig[];
  labelsOf(stack: StackRef): Record<string, string>;
  headlineOf(planId: string): Promise<string | undefined>;
}

interface Heard {
  id: string;
  news: News;
  channels: string[];
}

const BATCH = 250;
/** For what other replicas put into the outbox. */
const POLL_MS = 2000;
const DETAIL_LIMIT = 2000;
/** Urgent news is due before all that can still be waiting. */
const HEAD_START_MS = 48 * 3_600_000;

function wants({ events, match }: ChannelConfig, { kind, stack }: News, labels: Record<string, string>): boolean {
  // Whoever wants to hear of an apply that was stopped, or of a rule that was set aside, wants this more.
  const isImplied = kind === "unapproved" && events.some((event) => WORDS[event].isUrgent);
  return (events.includes(kind) || isImplied) && selectsStack(match, { ...stack, labels });
}

/** Routes each piece of news to the channels that want it, once. */
export class Notifier implements Announcer {
  private senders: Sender[] = [];
  /** Spares the database the news that every change of a stack repeats. */
  private readonly recent = new LRUCache<string, true>(upTo(20_000));
  private readonly heard: Heard[] = [];
  /** Kept apart, so that news which can't be stored holds up no other. */
  private readonly unstored: Heard[] = [];
  private readonly storing = new WorkQueue<Heard[]>({
    run: (list) => this.store(list),
    onError: (error) => this.options.log.error({ cause: messageOf(error) }, "notifications could not be stored yet"),
    sweep: { everyMs: POLL_MS, items: () => [this.heard] },
  }).start();
  private readonly dropped = new Counter({
    registers: [],
    name: "countersign_notifications_dropped_total",
    help: "Messages that a channel refused, or did not take within a day",
    labelNames: ["channel"],
  });

  constructor(protected readonly options: NotifierOptions) {
    for (const { name } of options.channels) this.dropped.inc({ channel: name }, 0);
  }

  /** Begins to deliver. Any replica puts news into the outbox, and only the leader takes it out. */
  async start(): Promise<void> {
    const { outbox, channels } = this.options;
    // In a rollout, a channel that we don't know can be a newer replica's. So only what is too old to send goes.
    const names = channels.map(({ name }) => name);
    await outbox.dropOthers(names, Date.now() - HEAD_START_MS - GIVE_UP_MS);
    this.senders = channels.map((channel) => new Sender(channel, this.options, this.dropped.labels(channel.name)));
    for (const sender of this.senders) sender.wake();
  }

  async announce(news: News): Promise<void> {
    if (this.options.channels.length === 0 || !this.storing.isOn) return;
    const named = JSON.stringify([news.kind, stackKey(news.stack), news.key]);
    const id = sha256(named).slice(0, 32);
    if (!this.recent.get(id)) {
      this.recent.set(id, true);
      const labels = news.labels ?? this.options.labelsOf(news.stack);
      const channels = this.options.channels.filter((channel) => wants(channel, news, labels)).map(({ name }) => name);
      this.heard.push({ id, news, channels });
      this.storing.add(this.heard);
    }
    await this.storing.idle();
  }

  measure(registry: Registry): void {
    const { outbox, channels } = this.options;
    if (channels.length === 0) return;
    registry.registerMetric(this.dropped);
    new Gauge({
      registers: [registry],
      name: "countersign_notifications_waiting",
      help: "Messages that a channel has not taken yet",
      labelNames: ["channel"],
      async collect() {
        const sizes = await outbox.sizes();
        for (const { name } of channels) this.set({ channel: name }, sizes.get(name) ?? 0);
      },
    });
  }

  async stop(): Promise<void> {
    await Promise.all([this.storing.idle(), ...this.senders.splice(0).map((sender) => sender.stop())]);
  }

  /** Takes no more news. */
  async close(): Promise<void> {
    await this.stop();
    await this.storing.stop();
  }

  /** In batches, since a start brings news of thousands of stacks and each transaction waits for the disk. */
  private async store(list: Heard[]): Promise<void> {
    const { outbox, pace } = this.options;
    await nextTurn();
    const batch = list.splice(0, BATCH);
    try {
      await outbox.enter(await Promise.all(batch.map((one) => this.address(one))));
    } catch (error) {
      for (const one of [...list.splice(0), ...batch]) this.unstored.push(one);
      this.storing.addAfter(pace.firstRetryMs, this.unstored);
      throw error;
    }
    if (list.length > 0) this.storing.add(list);
    // Only at the end, so that a flood makes one summary.
    else for (const sender of this.senders) sender.wake();
  }

  private async address({ id, news, channels }: Heard): Promise<Addressed> {
    const { url, pace, headlineOf } = this.options;
    const { kind, stack, planId, by, detail } = news;
    const now = Date.now();
    const message = {
      ...{ id, kind, planId, by },
      stack: refOf(stack),
      at: new Date(now).toISOString(),
      url: url + (planId ? `/plans/${encodeURIComponent(planId)}` : stackPath(stack)),
      headline: planId && channels.length > 0 ? await headlineOf(planId) : undefined,
      detail: detail && shorten(detail, DETAIL_LIMIT),
    };
    const delayMs = WORDS[kind].isUrgent ? -HEAD_START_MS : kind === "plan-waiting" ? pace.settleMs : 0;
    return { message, channels, dueAt: now + delayMs };
  }
}
