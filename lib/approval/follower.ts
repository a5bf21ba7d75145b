import { type StackRef, stackKey } from "@/lib/stack/ref";
import type { Proposal } from "@/lib/store/records";
import type { Context } from "./context";
import { Delivery } from "./delivery";
import { Releases } from "./releases";
import type { Remote } from "./remotes";
import { Tracker } from "./tracker";

/** A stack's status changes several times in a row. */
const SETTLE_MS = 100;

/** The background work: it looks after every approval and proposal that is not settled, a repository at a time. */
export class Follower {
  private readonly delivery: Delivery;
  private readonly tracker: Tracker;
  private readonly releases: Releases;
  private readonly rounds = new Map<Remote, { again: boolean; done: Promise<void> }>();
  private followed = new Set<string>();
  private poll: NodeJS.Timeout | undefined;
  private soon: NodeJS.Timeout | undefined;
  private stopped = false;

  constructor(private readonly context: Context) {
    this.delivery = new Delivery(context);
    this.tracker = new Tracker(context, this.delivery);
    this.releases = new Releases(context, this.delivery);
  }

  start(): void {
    this.poll = setInterval(() => this.wake(), this.context.pollMs);
  }

  async stop(): Promise<void> {
    this.stopped = true;
    clearInterval(this.poll);
    clearTimeout(this.soon);
    await Promise.all([...this.rounds.values()].map(({ done }) => done));
  }

  stackChanged(stack: StackRef): void {
    if (this.followed.has(stackKey(stack))) this.wake();
  }

  wake(): void {
    this.soon ??= setTimeout(() => {
      this.soon = undefined;
      this.startRounds().catch((error: unknown) => this.failed(error));
    }, SETTLE_MS);
  }

  /** Takes one proposal, and its approval if it has one, as far as it goes now. The caller has fetched. */
  async step(remote: Remote, { id, kind, requests }: Proposal, isFetched = true): Promise<void> {
    for (const { stack } of requests) this.followed.add(stackKey(stack));
    await remote.inTurn(async () => {
      if (kind === "approve") await this.tracker.step(remote, id, isFetched);
      else if (isFetched) await this.delivery.step(remote, await this.context.ledger.read.proposal(id), true);
    });
  }

  private async work(): Promise<Proposal[]> {
    const { read } = this.context.ledger;
    const ofApprovals = await Promise.all((await read.unsettledApprovals()).map(({ id }) => read.proposal(id)));
    return [...ofApprovals, ...(await read.unsettledProposals()).filter(({ kind }) => kind !== "approve")];
  }

  private async startRounds(): Promise<void> {
    if (this.stopped) return;
    const work = await this.work();
    this.followed = new Set(work.flatMap(({ requests }) => requests.map(({ stack }) => stackKey(stack))));
    for (const url of new Set(work.map(({ repository }) => repository))) {
      const proposals = work.filter(({ repository }) => repository === url);
      const remote = this.context.remotes.find(url);
      if (remote.ok) this.startRound(remote.value, proposals);
      else
        for (const proposal of proposals) await this.context.ledger.update(proposal, { note: remote.problem.detail });
    }
  }

  /** One repository that is slow holds up no other. */
  private startRound(remote: Remote, proposals: Proposal[]): void {
    const running = this.rounds.get(remote);
    if (running) running.again = true;
    if (running || this.stopped) return;
    const round = {
      again: false,
      done: this.round(remote, proposals)
        .catch((error: unknown) => this.failed(error))
        .then(() => {
          this.rounds.delete(remote);
          if (round.again && !this.stopped) this.wake();
        }),
    };
    this.rounds.set(remote, round);
  }

  private async round(remote: Remote, proposals: Proposal[]): Promise<void> {
    let isFetched = true;
    try {
      await remote.fetch();
    } catch (error) {
      isFetched = false;
      for (const { id } of proposals) await remote.inTurn(() => this.delivery.noteFailure(id, error));
    }
    for (const proposal of proposals) {
      if (this.stopped) return;
      if (proposal.kind === "release") continue;
      await this.step(remote, proposal, isFetched).catch((error: unknown) => this.failed(error));
    }
    if (isFetched) await remote.inTurn(() => this.releases.step(remote));
  }

  private failed(error: unknown): void {
    if (!this.stopped) this.context.log.error({ err: error }, "following an approval failed, and will be tried again");
  }
}
