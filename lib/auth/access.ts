import { createHash } from "node:crypto";
import type { Logger } from "pino";
import type { Fleet } from "@/lib/cluster/fleet";
import { WORKSPACE } from "@/lib/cluster/neighbours";
import type { Question, Resource } from "@/lib/cluster/reviews";
import { fail } from "@/lib/outcome";
import type { StackRef } from "@/lib/stack/ref";
import { runnerName } from "@/lib/stack/trouble/lock";
import { AccessRecord } from "./access-record";
import { type Asker, Reviewer } from "./reviewer";
import type { User } from "@/lib/user";

type Verb = "get" | "approve";

const LOGS: Resource = { group: "", resource: "pods", subresource: "log" };
const WORKSPACES: Resource = { group: WORKSPACE.group, resource: WORKSPACE.plural };
const READ_METRICS = { verb: "get", about: { path: "/metrics" } };

/** One cluster's RBAC, for one user. */
interface Rights {
  has(question: Question): Promise<boolean>;
  namesAllowed(scope: Question, names: string[]): Promise<Set<string>>;
}

/** What is read of a user directly is not in the record, and would reach other readers. */
const UNREADABLE: ProxyHandler<User> = {
  get(_, field) {
    throw new Error(`A shared computation read the user's ${String(field)}. Ask through Access.personal.`);
  },
};

export const NO_STACK = fail("not-found", "There is no such stack, or it is not yours to see.");

/** Kubernetes RBAC, asked for the user. We keep no rules of our own about who may see or approve. */
export class Access {
  private readonly reviewers = new Map<string, Reviewer>();
  private readonly askers = new WeakMap<User, Asker>();
  private readonly standIns = new WeakMap<User, { user: User; record: AccessRecord }>();

  constructor(
    private readonly fleet: Fleet,
    log: Logger,
  ) {
    for (const [name, cluster] of fleet.clusters) this.reviewers.set(name, new Reviewer(cluster, log));
    fleet.on("health", ({ name }) => this.reviewers.get(name)?.forgetGuesses());
  }

  /** `about` is the object's resource, if it is no stack. */
  async allows(user: User, verb: Verb, { cluster, namespace, name }: StackRef, about?: Resource): Promise<boolean> {
    return (
      (await this.ask(user, cluster, { verb, about })) ||
      (await this.ask(user, cluster, { verb, about, namespace })) ||
      (await this.ask(user, cluster, { verb, about, namespace, name }))
    );
  }

  /** Whether the user may see the stack, and could read its runner's log with kubectl. */
  async mayReadLogs(user: User, stack: StackRef): Promise<boolean> {
    const runner = { ...stack, name: runnerName(stack.name) };
    return (await this.allows(user, "get", stack)) && this.allows(user, "get", runner, LOGS);
  }

  /** As with the API server's own metrics, this takes `get` on the path. A token needs it only in its own cluster. */
  async mayReadMetrics(user: User): Promise<boolean> {
    const clusters = user.via.kind === "token" ? [user.via.cluster] : [...this.reviewers.keys()];
    return (await Promise.all(clusters.map((cluster) => this.ask(user, cluster, READ_METRICS)))).every(Boolean);
  }

  /** The same, but a cluster that can't be asked has no say: its fault is what doctor is opened for. */
  async mayCheckInstallation(user: User): Promise<boolean> {
    if (user.via.kind === "token") return this.mayReadMetrics(user);
    const answerOf = async (reviewer: Reviewer): Promise<boolean | null> =>
      (await reviewer.ask(this.askerOf(user), READ_METRICS)) || (reviewer.isAway || reviewer.failure ? null : false);
    const answers = await Promise.all([...this.reviewers.values()].map(answerOf));
    return answers.includes(true) && !answers.includes(false);
  }

  /** The items whose stack the user may see, in their order. */
  visible<T>(user: User, items: readonly T[], stackOf: (item: T) => StackRef, about?: Resource): Promise<T[]> {
    return this.allowed(user, "get", items, stackOf, about);
  }

  /** As `allows`, for many at once. */
  async allowed<T>(
    user: User,
    verb: Verb,
    items: readonly T[],
    stackOf: (item: T) => StackRef,
    about?: Resource,
  ): Promise<T[]> {
    const shown = new Uint8Array(items.length);
    const refs = items.map(stackOf);
    const show = (runs: Run[]): void => runs.forEach(({ start, end }) => shown.fill(1, start, end));

    // Most people have their rights for a cluster or a namespace, and then one answer covers all that is in it.
    await eachGroup(runsOf(refs), "cluster", async (cluster, inCluster) => {
      const rights = this.rightsOf(user, cluster);
      if (!rights) return;
      if (await rights.has({ verb, about })) return show(inCluster);
      await eachGroup(inCluster, "namespace", async (namespace, runs) => {
        if (await rights.has({ verb, about, namespace })) return show(runs);
        const names: string[] = [];
        for (const { start, end } of runs) for (const { name } of refs.slice(start, end)) names.push(name);
        const allowed = await rights.namesAllowed({ verb, about, namespace }, names);
        if (allowed.size === 0) return;
        for (const { start, end } of runs) {
          refs.slice(start, end).forEach(({ name }, at) => (shown[start + at] = Number(allowed.has(name))));
        }
      });
    });
    return items.filter((_, index) => shown[index]);
  }

  /** Runs `work` for a stand-in that tells it nothing about the user but what it asks here, and keeps the answers. */
  async recorded<T>(user: User, work: (user: User) => Promise<T>): Promise<{ value: T; record: AccessRecord }> {
    const [standIn, record] = [new Proxy({} as User, UNREADABLE), new AccessRecord()];
    this.standIns.set(standIn, { user, record });
    return { value: await work(standIn), record };
  }

  /** The rights on which a page can rest, for one that says no more than which stack or workspace it is about. */
  async recordAll(user: User, subject: StackRef | null): Promise<AccessRecord> {
    const { record } = await this.recorded(user, async (asker) => {
      // The stack may be gone, and its plans are still read.
      const seen = await this.visible(asker, [...this.fleet.stacks, ...(subject ? [subject] : [])], (ref) => ref);
      await this.allowed(asker, "approve", seen, (ref) => ref);
      if (subject && !this.fleet.stack(subject)) await this.allows(asker, "get", subject, WORKSPACES);
    });
    return record;
  }

  /** What depends on who the user is, as plain data. The less it tells, the more readers share a `recorded` result. */
  personal<T>(user: User, ask: (user: User) => T): T {
    const standIn = this.standIns.get(user);
    const answer = ask(standIn?.user ?? user);
    standIn?.record.note("personal", answer, ask);
    return answer;
  }

  /** Why the cluster's last access review got no answer, if it got none. */
  failureIn(cluster: string): string | null {
    return this.reviewers.get(cluster)?.failure ?? null;
  }

  private askerOf(user: User): Asker {
    let asker = this.askers.get(user);
    if (asker === undefined) {
      const names = JSON.stringify([user.via, user.username, user.groups]);
      asker = { user, key: createHash("sha256").update(names).digest("base64url").slice(0, 22) };
      this.askers.set(user, asker);
    }
    return asker;
  }

  private async ask(user: User, cluster: string, question: Question): Promise<boolean> {
    return this.rightsOf(user, cluster)?.has(question) ?? false;
  }

  private rightsOf(given: User, cluster: string): Rights | undefined {
    const reviewer = this.reviewers.get(cluster);
    if (!reviewer) return undefined;
    const { user = given, record } = this.standIns.get(given) ?? {};
    return {
      has: async (question) => {
        const ask = (anyone: User): boolean | Promise<boolean> => reviewer.ask(this.askerOf(anyone), question);
        const isAllowed = await ask(user);
        record?.note(isAllowed ? "granted" : "refused", isAllowed, ask, JSON.stringify([cluster, question]));
        return isAllowed;
      },
      namesAllowed: async (scope, names) => {
        const ask = async (anyone: User): Promise<string[]> =>
          [...(await reviewer.namesAllowed(this.askerOf(anyone), scope, names))].sort();
        const allowed = await ask(user);
        record?.note(allowed.length > 0 ? "granted" : "refused", allowed, ask);
        return new Set(allowed);
      },
    };
  }
}

/** Neighbours in one namespace. Lists are mostly sorted, so thousands of stacks make few of these. */
interface Run {
  cluster: string;
  namespace: string;
  start: number;
  end: number;
}

function runsOf(refs: StackRef[]): Run[] {
  const runs: Run[] = [];
  let run: Run | undefined;
  for (const { cluster, namespace } of refs) {
    const start = run?.end ?? 0;
    if (run?.namespace === namespace && run.cluster === cluster) run.end++;
    else runs.push((run = { cluster, namespace, start, end: start + 1 }));
  }
  return runs;
}

async function eachGroup(
  runs: Run[],
  by: "cluster" | "namespace",
  visit: (key: string, group: Run[]) => Promise<void>,
): Promise<void> {
  const groups = new Map<string, Run[]>();
  for (const run of runs) {
    const group = groups.get(run[by]);
    if (group) group.push(run);
    else groups.set(run[by], [run]);
  }
  await Promise.all([...groups].map(([key, group]) => visit(key, group)));
}
