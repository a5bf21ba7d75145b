import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import pLimit, { type LimitFunction } from "p-limit";
import type { Logger } from "pino";
import type { Cluster } from "@/lib/cluster/cluster";
import type { Fleet } from "@/lib/cluster/fleet";
import { type Question, reviewAccess } from "@/lib/cluster/reviews";
import { messageOf } from "@/lib/outcome";
import type { StackRef } from "@/lib/stack/ref";
import { subjectOf } from "./subject";
import type { User } from "./user";

export type Verb = "get" | "approve";

const FRESH_MS = 30_000;
/** While a cluster can't be asked, its last yes to `get` counts this long, so that people see what we last knew. */
const REMEMBERED_MS = 12 * 3_600_000;
const REVIEWS_AT_ONCE = 12;

/** Kubernetes RBAC, asked for the user. We keep no rules of our own about who may see or approve. */
export class Access {
  private readonly fresh = new LRUCache<string, Promise<boolean>>({ max: 200_000, ttl: FRESH_MS });
  private readonly remembered = new LRUCache<string, true>({ max: 50_000, ttl: REMEMBERED_MS });
  private readonly queues = new Map<string, LimitFunction>();
  private readonly userKeys = new WeakMap<User, string>();
  private readonly failures = new Map<string, string>();

  constructor(
    private readonly fleet: Fleet,
    private readonly log: Logger,
  ) {
    // Answers given while a cluster was away were guesses.
    fleet.on("health", () => this.fresh.clear());
  }

  async allows(user: User, verb: Verb, { cluster, namespace, name }: StackRef): Promise<boolean> {
    return (
      (await this.ask(user, cluster, { verb })) ||
      (await this.ask(user, cluster, { verb, namespace })) ||
      (await this.ask(user, cluster, { verb, namespace, name }))
    );
  }

  /** Whether the user may see the stack, and could read its runner's log with kubectl. */
  async mayReadLogs(user: User, stack: StackRef): Promise<boolean> {
    const { cluster, namespace, name } = stack;
    const about = { group: "", resource: "pods", subresource: "log" };
    const question = { verb: "get", about, namespace, name: `${name}-tf-runner` };
    return (await this.allows(user, "get", stack)) && this.ask(user, cluster, question);
  }

  /** The items whose stack the user may see, in their order. */
  async visible<T>(user: User, items: readonly T[], stackOf: (item: T) => StackRef): Promise<T[]> {
    // Most people have their rights cluster-wide, and then a long list costs one answer for each cluster.
    const whole = new Set<string>();
    await Promise.all(
      [...this.fleet.clusters.keys()].map(async (cluster) => {
        if (await this.ask(user, cluster, { verb: "get" })) whole.add(cluster);
      }),
    );
    const rest = items.filter((item) => !whole.has(stackOf(item).cluster));
    const answers = await Promise.all(rest.map((item) => this.allows(user, "get", stackOf(item))));
    const hidden = new Set(rest.filter((_, index) => !answers[index]));
    return items.filter((item) => !hidden.has(item));
  }

  /** Why the cluster's last access review got no answer, if it got none. */
  failureIn(cluster: string): string | null {
    return this.failures.get(cluster) ?? null;
  }

  private keyOf(user: User): string {
    let key = this.userKeys.get(user);
    if (key === undefined) {
      key = createHash("sha256")
        .update(JSON.stringify([user.via, user.username, user.groups]))
        .digest("base64");
      this.userKeys.set(user, key);
    }
    return key;
  }

  private ask(user: User, clusterName: string, question: Question): Promise<boolean> {
    const cluster = this.fleet.clusters.get(clusterName);
    if (!cluster) return Promise.resolve(false);
    const key = JSON.stringify([this.keyOf(user), clusterName, question]);
    let answer = this.fresh.get(key);
    if (answer === undefined) {
      answer = this.review(user, cluster, question, key);
      this.fresh.set(key, answer);
    }
    return answer;
  }

  private async review(user: User, cluster: Cluster, question: Question, key: string): Promise<boolean> {
    const { name } = cluster.config;
    const queue = this.queues.get(name) ?? pLimit(REVIEWS_AT_ONCE);
    this.queues.set(name, queue);
    const askedAt = Date.now();
    return queue(async () => {
      // Once one review has timed out, those in line behind it would each take as long.
      const isHopeless = this.failures.has(name) && Date.now() - askedAt > 1000;
      if (isHopeless || ["unreachable", "connecting"].includes(cluster.health.state)) return this.remembered.has(key);
      try {
        const allowed = await reviewAccess(cluster.client, subjectOf(user, cluster.config), question);
        this.failures.delete(name);
        if (allowed && question.verb === "get") this.remembered.set(key, true);
        else this.remembered.delete(key);
        return allowed;
      } catch (error) {
        if (!this.failures.has(name)) this.log.warn({ cluster: name, cause: messageOf(error) }, "access review failed");
        this.failures.set(name, messageOf(error));
        this.fresh.set(key, Promise.resolve(this.remembered.has(key)), { ttl: 2000 });
        return this.remembered.has(key);
      }
    });
  }
}
