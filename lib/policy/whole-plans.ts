import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { LRUCache } from "lru-cache";
import type { Policy } from "@/lib/config/rules";
import { selectsStack } from "@/lib/rules/selection";
import { previewedName, refOf, type StackRef, stackKey } from "@/lib/stack/ref";
import type { PlanFacts } from "@/lib/plan/packed";

/** A plan with its secrets. Only a policy's program may get to read it. */
export interface WholePlan {
  json(): Promise<string>;
}

interface Held extends WholePlan {
  stack: StackRef;
  version: string;
  since: number;
  size: number;
}

const MAX_BYTES = 64 * 2 ** 20;

/** Tells one making of a plan from the next, whose variables, state or configuration may differ. It holds no secret. */
export function versionOf(plan: Pick<PlanFacts, "seal" | "contentHash"> & { latestHash?: string }): string {
  return `${plan.seal ?? ""} ${plan.latestHash ?? plan.contentHash}`;
}

/** The last plan of each stack that a policy may be for, unmasked. It is only ever in this process's memory. */
export class WholePlans {
  private readonly held = new LRUCache<string, Held>({ maxSize: MAX_BYTES, sizeCalculation: ({ size }) => size });

  constructor(private readonly policies: Policy[]) {}

  /** A label can be added while the plan waits, and a preview goes by its stack's policies. */
  wants(stack: StackRef): boolean {
    const names = [stack.name, previewedName(stack.name) ?? stack.name];
    return this.policies.some(({ match }) =>
      names.some((name) => selectsStack({ ...match, labels: {} }, { ...stack, name, labels: {} })),
    );
  }

  /** `packed` is from `wholeJson`. With no whole plan, the stack's policies block. */
  hold(stack: StackRef, facts: PlanFacts, packed: Uint8Array | undefined): void {
    if (packed) this.held.set(stackKey(stack), heldOf(refOf(stack), versionOf(facts), packed));
    else this.drop(stack);
  }

  get(stack: StackRef, version: string): WholePlan | undefined {
    const held = this.held.get(stackKey(stack));
    return held?.version === version ? held : undefined;
  }

  list(): Pick<Held, "stack" | "since">[] {
    return [...this.held.values()].map(({ stack, since }) => ({ stack, since }));
  }

  drop(stack: StackRef): void {
    this.held.delete(stackKey(stack));
  }
}

function heldOf(stack: StackRef, version: string, packed: Uint8Array): Held {
  const json = async (): Promise<string> => (await promisify(gunzip)(packed)).toString();
  return { stack, version, since: Date.now(), size: packed.buffer.byteLength, json };
}
