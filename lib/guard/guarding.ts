import { EventEmitter } from "node:events";
import type { GuardConfig } from "@/lib/config/guard";
import { GUARD_PATH, type GuardState, guardStateOf } from "@/lib/stack/guarding";
import { type StackRef, stackKey } from "@/lib/stack/ref";
import type { Stack } from "@/lib/stack/stack";
import { type Caller, GuardStore, type Receipt, type ReceiptContent, type Refusal } from "@/lib/store/guard";
import type { Approval } from "@/lib/store/records";
import type { Database } from "@/lib/store/tables";

/** Which stacks are guarded or could be, and what the guard last got from each. With no `config`, none is. */
export class Guarding extends EventEmitter<{ received: [StackRef] }> {
  private readonly lastSeals = new Map<string, string>();

  private constructor(
    readonly config: GuardConfig | undefined,
    readonly store: GuardStore,
    private readonly callers: Map<string, Caller>,
  ) {
    super();
  }

  static async open(config: GuardConfig | undefined, db: Database): Promise<Guarding> {
    const store = new GuardStore(db);
    return new Guarding(config, store, new Map((await store.callers()).map((caller) => [caller.cluster, caller])));
  }

  /** The webhook's address for the stacks of a cluster. */
  urlFor(cluster: string): string | null {
    if (!this.config) return null;
    const { url, clusterUrls } = this.config;
    return `${Object.hasOwn(clusterUrls, cluster) ? clusterUrls[cluster] : url}${GUARD_PATH}`;
  }

  stateOf(stack: Stack): GuardState {
    return guardStateOf(stack, this.urlFor(stack.cluster));
  }

  guards(stack: Stack): boolean {
    return stack.webhooks.length > 0 && stack.hasPlanFile && this.stateOf(stack).state === "guarded";
  }

  /** The last call from the cluster, if it came to the address that its stacks would be given now. */
  callerIn(cluster: string): Caller | undefined {
    const caller = this.callers.get(cluster);
    return caller?.url === this.urlFor(cluster) ? caller : undefined;
  }

  /** Only a call proves that the controller has its certificate. Without one, a guarded stack fails every plan. */
  whyNotReady(cluster: string): string | null {
    if (!this.config) return "This server runs no guard. It takes a `guard` section in the configuration.";
    const caller = this.callerIn(cluster);
    if (!caller) {
      return `The controller in ${cluster} has not called the guard yet, so it may lack its certificate, and every plan would then fail.`;
    }
    const hasExpired = Date.parse(caller.certificateExpiresAt) <= Date.now();
    return hasExpired ? `The certificate with which the controller in ${cluster} last called has expired.` : null;
  }

  async noteCaller(cluster: string, certificateExpiresAt: string): Promise<void> {
    const caller = { cluster, url: this.urlFor(cluster) ?? "", at: new Date().toISOString(), certificateExpiresAt };
    await this.store.saveCaller(caller);
    this.callers.set(cluster, caller);
  }

  async receive(stack: StackRef, receipt: Omit<Receipt, "plannedAt">, content: ReceiptContent): Promise<void> {
    await this.store.saveReceipt(stack, receipt, content);
    this.lastSeals.set(stackKey(stack), receipt.seal);
    this.emit("received", stack);
  }

  /** The seal of the last plan that passed, if one has since we started. */
  lastSeal(stack: StackRef): string | undefined {
    return this.lastSeals.get(stackKey(stack));
  }

  async forget(stack: StackRef): Promise<void> {
    this.lastSeals.delete(stackKey(stack));
    if (this.config) await this.store.dropReceipt(stack);
  }

  /** The stack's last refusal, unless a plan has passed since. */
  async standingRefusal(stack: StackRef): Promise<Refusal | null> {
    const [refusal] = await this.store.refusals(stack, 1);
    return refusal && refusal.at >= ((await this.store.receipt(stack))?.at ?? "") ? refusal : null;
  }

  async refusalOf({ id, stack }: Approval): Promise<Refusal | null> {
    const refusal = await this.standingRefusal(stack);
    return refusal?.approvalId === id ? refusal : null;
  }
}
