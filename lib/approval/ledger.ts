import { EventEmitter } from "node:events";
import { anchorLine } from "@/lib/audit/anchor";
import type { Proposal } from "@/lib/proposal/records";
import type { RemoteLock } from "@/lib/proposal/remotes";
import type { Replicas } from "@/lib/replicas/replicas";
import { type StackRef, stackKey } from "@/lib/stack/ref";
import { breathe } from "@/lib/turns";
import type { ApprovalStore, Writes } from "./store";
import { type Approval, isSettled } from "./records";
import type { StackLock } from "./stack-lock";

type Entry = Omit<Writes, "approvals"> & { approvals?: Approval[]; stack?: StackRef };

/** The one way in which approvals are written, so that no change goes unannounced. */
export class Ledger extends EventEmitter<{ changed: [StackRef] }> {
  constructor(
    private readonly store: ApprovalStore,
    private readonly replicas: Replicas,
  ) {
    super();
    replicas.hear("ledger", (stack) => stack && this.emit("changed", stack));
  }

  get read(): Omit<ApprovalStore, "write"> {
    return this.store;
  }

  /** For what only adds to the record. `stack` is needed only where no proposal or audit entry names it. */
  enter(entry: Omit<Entry, "approvals">): Promise<void> {
    return this.write(entry);
  }

  /** An approval is made under its stack's lock, and changed under its repository's. */
  save(_: StackLock | RemoteLock, entry: Entry): Promise<void> {
    return this.write(entry);
  }

  private async write({ approvals = [], stack, ...rest }: Entry): Promise<void> {
    await this.store.write({
      ...rest,
      also: (transaction) => this.replicas.fence(transaction).then(() => rest.also?.(transaction)),
      approvals: approvals.map((approval) => ({ approval, settled: isSettled(approval) })),
    });
    const named = [...approvals, ...(rest.proposal?.requests ?? []), ...(rest.audit ?? [])];
    for (const one of stack ? [...named, { stack }] : named) {
      this.emit("changed", one.stack);
      this.replicas.tell("ledger", one.stack);
    }
    // SQLite answers at once, so a loop over many approvals would never let go of the thread.
    await breathe();
  }

  async update(lock: RemoteLock, proposal: Proposal, change: Partial<Proposal>): Promise<Proposal> {
    const next = { ...proposal, ...change };
    if (JSON.stringify(next) !== JSON.stringify(proposal)) await this.save(lock, { proposal: next });
    return next;
  }

  /** The trailer that ties the audit trail, as it is now, to a commit. `url` is our own address. */
  async anchor(url: string): Promise<string> {
    return anchorLine({ ...(await this.store.auditHead()), url });
  }

  async unsettledOf(stack: StackRef): Promise<Approval[]> {
    return (await this.read.unsettledApprovals()).filter((approval) => stackKey(approval.stack) === stackKey(stack));
  }
}
