import { isDeepStrictEqual } from "node:util";
import { LRUCache } from "lru-cache";
import { upTo } from "@/lib/cached";
import type { Logger } from "pino";
import { done, type Outcome } from "@/lib/outcome";
import { isUnderWay } from "@/lib/proposal/records";
import { type Remote, remoteFailure, type RemoteLock } from "@/lib/proposal/remotes";
import type { Ledger } from "./ledger";
import type { Observer } from "./observer";
import type { Approval } from "./records";
import { type Observation, type Step, transition, type Wait } from "./transition";

/** Saves what came of a step: an approval's next state, or why a proposal is held up. */
export class Steps {
  /** By approval. */
  private readonly waits = new LRUCache<string, { what: Wait; since: number }>(upTo(10_000));

  constructor(
    private readonly deps: { ledger: Ledger; stallMs: number; log: Logger },
    private readonly observer: Observer,
    private readonly onBrokenOff: (remote: Remote, proposalId: string) => void,
  ) {}

  next(approval: Approval, seen: Observation): Step {
    const wait = this.waits.get(approval.id);
    const waited = wait ? { [wait.what]: performance.now() - wait.since } : {};
    return transition(approval, seen, { waited, stallMs: this.deps.stallMs });
  }

  /** Takes the step that follows from the observation, and saves it. */
  async apply(lock: RemoteLock, approval: Approval, seen: Observation): Promise<Step> {
    const { id, planId } = approval;
    const step = this.next(approval, seen);
    const what = step.waitsFor;
    if ((seen.kind === "open" || seen.kind === "in-cluster") && this.waits.get(id)?.what !== what) {
      this.waits.set(id, what && { what, since: performance.now() });
    }
    if (isDeepStrictEqual(step.approval, approval)) return step;
    if (await this.observer.lags(approval, seen)) return { approval };
    const events = (step.events ?? []).map((event) => ({ ...event, planId }));
    await this.deps.ledger.save(lock, { approvals: [step.approval], events });
    return step;
  }

  /** A cluster that stays away, a suspended stack or a policy that can't run must not hold up the other approvals. */
  isStuck({ id }: Approval): boolean {
    return performance.now() - (this.waits.get(id)?.since ?? Infinity) >= this.deps.stallMs;
  }

  /** A failure of Git or the forge goes into the proposal's note, and gives null. */
  async attempt<T>(lock: RemoteLock, id: string, task: () => Promise<T>): Promise<T | null> {
    try {
      return await task();
    } catch (error) {
      this.onBrokenOff(lock.remote, id);
      await this.noteFailure(lock, id, remoteFailure(error).problem.detail);
      return null;
    }
  }

  async noteFailure(lock: RemoteLock, id: string, cause: string): Promise<void> {
    const { ledger, log } = this.deps;
    const note = `Countersign will try again: ${cause}`;
    const proposal = await ledger.read.proposal(id);
    if (!isUnderWay(proposal) || proposal.note === note) return;
    log.warn({ proposal: id, cause }, "a change to Git is held up");
    await ledger.update(lock, proposal, { note });
  }
}

export function tryTo(call: Promise<void>): Promise<Outcome<null>> {
  return call.then(() => done(null), remoteFailure);
}
