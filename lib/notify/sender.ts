import type { Logger } from "pino";
import type { ChannelConfig } from "@/lib/config/notifications";
import { messageOf } from "@/lib/outcome";
import { doubling, type Next, WorkQueue } from "@/lib/queue/work-queue";
import { tally } from "@/lib/tally";
import type { Message } from "@/lib/stack/news";
import { breathe } from "@/lib/turns";
import type { Outbox, Waiting } from "./outbox";
import { type Delivery, type Post, send } from "./post";
import { slackPost, slackSummary } from "./slack";
import { webhookPost } from "./webhook";
import { WORDS } from "./wording";

export const PACE = {
  /** Between two posts. Slack takes one a second. */
  gapMs: { slack: 1100, webhook: 100 },
  firstRetryMs: 2000,
  /** After a summary, so that a flood makes one post a minute. */
  quietMs: 60_000,
  /** Before a plan counts as waiting: a rule may be about to approve it. */
  settleMs: 5000,
  /** Before a plan that could not be fetched is announced without a link. */
  unreadMs: 60_000,
};

export interface SenderOptions {
  /** Countersign's address. */
  url: string;
  outbox: Outbox;
  pace: typeof PACE;
  log: Logger;
  /** Whether the message has been overtaken while it waited. */
  isMoot(message: Message): Promise<boolean>;
  /** Whether it may be overtaken in a moment. It is asked again until it says no. */
  isPremature?(message: Message): Promise<boolean>;
}

const LONGEST_RETRY_MS = 600_000;
export const GIVE_UP_MS = 24 * 3_600_000;
/** More than this for Slack at once become a summary. */
const CROWD = 20;
const MAX_IN_SUMMARY = 10_000;
/** Urgent news stays first in line through this many failures. */
const URGENT_ATTEMPTS = 8;

const isUrgent = ({ message }: Waiting): boolean => WORDS[message.kind].isUrgent === true;

/** Takes one channel's messages from the outbox to it, one at a time. */
export class Sender {
  private readonly stopper = new AbortController();
  private readonly queue = new WorkQueue({
    run: () => this.step(),
    onError: (error) => {
      this.options.log.error({ channel: this.channel.name, cause: messageOf(error) }, "the outbox failed");
      this.pause(this.options.pace.firstRetryMs);
    },
    backOff: () => this.options.pace.firstRetryMs,
  }).start();
  /** Both are monotonic, unlike the times in the outbox. */
  private pausedUntil = 0;
  private quietUntil = 0;
  private failures = 0;
  /** Posted, and still in the outbox. With a full disk they can be read but not removed, and must not go out again. */
  private posted: Message[] = [];

  constructor(
    readonly channel: ChannelConfig,
    private readonly options: SenderOptions,
    private readonly drops: { inc(count: number): void },
  ) {}

  wake(): void {
    this.queue.add();
  }

  /** A post that is on its way gets a moment to end, so that the next start doesn't repeat it. */
  async stop(): Promise<void> {
    const timer = setTimeout(() => this.stopper.abort(), 2000);
    await this.queue.stop();
    clearTimeout(timer);
  }

  private async step(): Promise<Next> {
    if (this.pausedUntil > performance.now()) return { afterMs: this.pausedUntil - performance.now() };
    const { outbox, pace } = this.options;
    await this.removePosted();
    const head = await outbox.waiting(this.channel.name, CROWD + 1);
    const [first] = head;
    if (!first) return;
    const afterMs = Math.max(first.dueAt - Date.now(), isUrgent(first) ? 0 : this.quietUntil - performance.now());
    if (afterMs > 0) return { afterMs };

    const isDue = (one: Waiting): boolean => one.dueAt <= Date.now();
    const isCrowd = this.channel.type === "slack" && !isUrgent(first) && head.filter(isDue).length > CROWD;
    const crowd = isCrowd ? await outbox.waiting(this.channel.name, MAX_IN_SUMMARY) : [];
    const messages = await this.stillWanted(isCrowd ? crowd.filter((one) => isDue(one) && !isUrgent(one)) : [first]);
    if (messages.length === 0) return { afterMs: 0 };

    const delivery = await send(this.channel.url, this.postOf(messages), this.stopper.signal);
    this.pause(pace.gapMs[this.channel.type]);
    await this.settle(messages, first, delivery);
    return { afterMs: 0 };
  }

  private async stillWanted(waiting: Waiting[]): Promise<Message[]> {
    const { outbox, pace, isPremature } = this.options;
    const wanted: Message[] = [];
    const later: Message[] = [];
    const old: Message[] = [];
    const moot: Message[] = [];
    for (const { message } of waiting) {
      await breathe();
      const isOld = Date.now() - Date.parse(message.at) > GIVE_UP_MS;
      // In this order, since the one turns into the other.
      const mayWait = !isOld && (await isPremature?.(message));
      (isOld ? old : (await this.options.isMoot(message)) ? moot : mayWait ? later : wanted).push(message);
    }
    await outbox.remove(this.channel.name, [...old, ...moot]);
    if (later.length > 0) await outbox.postpone(this.channel.name, later, Date.now() + pace.firstRetryMs);
    if (old.length > 0) this.dropped(old, "the channel did not take it within a day");
    return wanted;
  }

  private postOf(messages: Message[]): Post {
    const { channel } = this;
    const [first] = messages as [Message];
    const message = channel.details ? first : { ...first, detail: undefined };
    if (channel.type === "webhook") return webhookPost(message, channel.signingKey, Date.now());
    const post = messages.length > 1 ? slackSummary(messages, this.options.url) : slackPost(message);
    return { body: JSON.stringify(post) };
  }

  private async settle(messages: Message[], first: Waiting, delivery: Delivery): Promise<void> {
    const { outbox, pace, log } = this.options;
    const { name } = this.channel;
    if (delivery.state === "failed") {
      const pauseMs = delivery.pauseMs ?? this.backOff(++this.failures);
      this.pause(pauseMs);
      log.warn({ channel: name, cause: delivery.cause, pauseMs }, "a notification will be tried again");
      // It goes behind the others, in case the channel fails on this message alone.
      const attempt = first.attempts + 1;
      const keepsPlace = isUrgent(first) && attempt <= URGENT_ATTEMPTS;
      const dueAt = keepsPlace ? first.dueAt : Date.now() + (delivery.pauseMs ?? this.backOff(attempt));
      return outbox.postpone(name, messages, dueAt);
    }
    this.failures = 0;
    this.posted = messages;
    if (delivery.state === "refused") this.dropped(messages, delivery.cause);
    else tally({ kind: "notification-sent", channel: name });
    if (messages.length > 1) this.quietUntil = performance.now() + pace.quietMs;
    await this.removePosted();
  }

  private async removePosted(): Promise<void> {
    if (this.posted.length > 0) await this.options.outbox.remove(this.channel.name, this.posted);
    this.posted = [];
  }

  private dropped(messages: Message[], cause: string): void {
    this.drops.inc(messages.length);
    this.options.log.error({ channel: this.channel.name, cause, count: messages.length }, "a notification was dropped");
  }

  private backOff(attempt: number): number {
    return doubling(this.options.pace.firstRetryMs, LONGEST_RETRY_MS)(attempt);
  }

  private pause(ms: number): void {
    this.pausedUntil = Math.max(this.pausedUntil, performance.now() + ms);
  }
}
