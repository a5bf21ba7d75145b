import { visiblePlan } from "@/lib/approval/authority";
import type { Access } from "@/lib/auth/access";
import type { User } from "@/lib/user";
import type { Fleet } from "@/lib/cluster/fleet";
import { readStates, type StatesDeps } from "@/lib/fleet/states";
import { done, type Outcome } from "@/lib/outcome";
import type { PublicPlan } from "@/lib/plan/public";
import type { StackRef } from "@/lib/stack/ref";
import { type PlanState, planStateOf } from "@/lib/stack/plan-state";
import type { State } from "@/lib/stack/state";
import { explain } from "@/lib/stack/unapproved";
import type { PlanRecord, PlanStore } from "@/lib/archive/store";
import { type JsonStream, streamOf } from "@/lib/streams";
import { planDocument } from "./plan-document";

type PlanDocument = PublicPlan & Pick<PlanRecord, "id" | "name" | "stack" | "revision"> & { state: PlanState["state"] };

/** A plan in a list of its stack's plans. */
export type ListedPlan = Pick<
  PlanRecord & PlanState,
  "id" | "name" | "plannedAt" | "seenAt" | "summary" | "unapproved" | "state"
> & {
  /** Set for the one that is pending, which is called as its stack is: it may have been approved or rejected. */
  stackState?: State | undefined;
};

const HISTORY_LENGTH = 100;

/** Archived plans, for those who may see their stack. */
export class Plans {
  constructor(
    private readonly store: PlanStore,
    private readonly access: Access,
    private readonly fleet: Fleet,
    private readonly states: StatesDeps,
  ) {}

  /** The access check and the record, without loading any of the plan. */
  find(user: User, id: string): Promise<Outcome<PlanRecord>> {
    return visiblePlan({ plans: this.store, access: this.access }, user, id);
  }

  async document(user: User, id: string): Promise<Outcome<JsonStream<PlanDocument>>> {
    const found = await this.find(user, id);
    if (!found.ok) return found;
    const { name, stack, revision } = found.value;
    const { state } = this.standing(found.value);
    return done(streamOf(await planDocument(this.store, found.value, { id, name, stack, revision, state })));
  }

  standing(record: PlanRecord): PlanState {
    if (!record.apply && !(this.fleet.watches(record.stack) && this.fleet.hasListed(record.stack.cluster))) {
      const detail =
        "Its cluster has not answered, or its namespace is not watched, so it is unknown whether this plan waits.";
      return { state: "stale", detail, newerPlanId: null };
    }
    const observed = this.states.observedPlans.observed(record.stack);
    const standing = planStateOf(record, this.fleet.stack(record.stack), observed);
    if (!record.unapproved) return standing;
    const outcome = record.apply ? (record.apply.succeeded ? "applied" : "failed") : "unknown";
    return { ...standing, detail: `Nobody approved this apply. ${explain({ cause: record.unapproved, outcome })}` };
  }

  /** The stack's plans, newest first. */
  async history(user: User, stack: StackRef): Promise<PlanRecord[]> {
    return (await this.access.allows(user, "get", stack)) ? this.store.newest(HISTORY_LENGTH, stack) : [];
  }

  async listed(record: PlanRecord): Promise<ListedPlan> {
    const { id, name, plannedAt, seenAt, summary, unapproved } = record;
    const [{ state }, stack] = [this.standing(record), this.fleet.stack(record.stack)];
    const stackState = state === "pending" && stack ? (await readStates(this.states))(stack) : undefined;
    return { id, name, plannedAt, seenAt, summary, unapproved, state, stackState };
  }
}
