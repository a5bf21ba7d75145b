import pLimit from "p-limit";
import type { PlanRecord, PlanStore } from "@/lib/archive/store";
import type { Fleet } from "@/lib/cluster/fleet";
import { readConfiguration } from "@/lib/code/configuration";
import { findCode } from "@/lib/manifest/origin";
import { done, fail, type Outcome } from "@/lib/outcome";
import { causesOf } from "@/lib/plan/causes/causes";
import { blockOf, dependenciesIn } from "@/lib/plan/causes/configuration";
import { driftedAttributes } from "@/lib/plan/causes/drift";
import { drivingAttributes, Tracer } from "@/lib/plan/causes/trace";
import type { Causes, Change, PlanHead } from "@/lib/plan/model";
import { remoteFailure, type Remotes } from "@/lib/proposal/remotes";
import { NO_INPUTS } from "@/lib/stack/inputs";
import { commitOf } from "@/lib/stack/revision";
import type { User } from "@/lib/user";
import type { ChangeCause, Origin, PlanCauses } from "./cause-schema";
import type { PlanListings } from "./listings";
import type { ManifestHistories, ManifestHistory } from "./manifest-commits";
import { memo } from "./memo";
import { type Code, Origins, type Version } from "./origins";
import type { Plans } from "./plans";

export interface CauseFinderDeps {
  plans: Plans;
  store: PlanStore;
  listings: PlanListings;
  remotes: Remotes;
  fleet: Fleet;
  manifestHistories: ManifestHistories;
}

/** A plan with its code. `changes` and `tracer` are missing where it is too large to load whole for this. */
interface Traced {
  head: PlanHead;
  code: Code | null;
  causes: Causes | undefined;
  changes?: Change[];
  tracer?: Tracer;
}

const MAX_TRACED_CHANGES = 2000;
const MAX_TRACED_LINES = 200_000;
/** A change is held, unpacked, while Git is asked about it. */
const heavyTurn = pLimit(1);
const PLACED_CAUSES = 5;
const IDLE_MS = 120_000;
const NOWHERE: Origin = { block: null, edits: [], marks: [] };

const linesOf = ({ changes }: PlanHead): number => changes.reduce((sum, { size }) => sum + size, 0);

/** The plan knows remote modules, and the code knows locals: the one that gets further is taken. */
function further(ofPlan: Causes | undefined, ofCode: Causes | undefined): Causes | undefined {
  if (!ofPlan || !ofCode) return ofPlan ?? ofCode;
  const lead = ofPlan.untraced - ofCode.untraced || ofPlan.total - ofCode.total;
  return lead < 0 ? ofPlan : { ...ofCode, dependents: ofPlan.dependents };
}

/** What caused a plan's changes. It is worked out when asked for, so that no page waits for Git. */
export class CauseFinder {
  private readonly traces = memo<Traced>({
    maxSize: 2 * MAX_TRACED_LINES,
    sizeOf: ({ head, changes }) => 10_000 + (changes ? linesOf(head) : head.changes.length),
    idleMs: IDLE_MS,
  });

  constructor(private readonly deps: CauseFinderDeps) {}

  async ofPlan(user: User, id: string): Promise<Outcome<PlanCauses>> {
    const found = await this.deps.plans.find(user, id);
    if (!found.ok) return found;
    const plan = found.value;
    try {
      const [traced, history] = [await this.traced(plan), await this.history(plan)];
      const destroysAll = this.destroysAll(plan, traced.head, history);
      if (destroysAll || !traced.causes) return done({ causes: null, destroysAll, ...history });
      const causes = traced.causes.causes.map(async (cause, rank) => {
        const { address, action, attribute } = cause;
        if (rank >= PLACED_CAUSES) return cause;
        const at = traced.head.changes.findIndex((one) => one.address === address && one.action === action);
        return { ...cause, origin: await this.origin(plan, traced, at, attribute === null ? [] : [attribute]) };
      });
      return done({ causes: { ...traced.causes, causes: await Promise.all(causes) }, destroysAll, ...history });
    } catch (error) {
      // The plan's own references need no Git.
      const { causes = null } = await this.deps.store.head(plan.id);
      const doubt = `Git could not be read. ${remoteFailure(error).problem.detail}`;
      return done({ causes, destroysAll: null, manifestCommits: [], doubt });
    }
  }

  async ofChange(user: User, id: string, anchor: string): Promise<Outcome<ChangeCause>> {
    const found = await this.deps.plans.find(user, id);
    if (!found.ok) return found;
    const plan = found.value;
    const listing = await this.deps.listings.open(plan);
    const entry = await listing.find(anchor);
    if (entry?.section !== "changes")
      return fail("not-found", "The plan has no such change. Give its address as `change`.");
    const explain = (): Promise<Outcome<ChangeCause>> => this.explain(plan, entry.position);
    return listing.heavy.includes(anchor) ? heavyTurn(explain) : explain();
  }

  private async explain(plan: PlanRecord, at: number): Promise<Outcome<ChangeCause>> {
    try {
      const traced = await this.traced(plan);
      const { head, tracer } = traced;
      const change = traced.changes?.[at] ?? (await this.changeAt(plan, head, "changes", at));
      const isDestroy = head.summary.destroy === head.changes.length;
      const text = isDestroy ? this.destroysAll(plan, head, await this.history(plan)) : null;
      if (text) {
        const { block } = await this.origin(plan, traced, at, []);
        return done({ block, edits: [], marks: [{ kind: "destroy", text }], follows: [] });
      }

      const roots = (tracer?.rootsOf(change) ?? []).flatMap((root) => root ?? []);
      const listed = traced.causes?.causes.filter(({ changes }) => changes.includes(change.address)) ?? [];
      const all = listed.length > 0 ? listed : roots.map(({ change, attribute }) => ({ ...change, attribute }));
      const follows = all
        .filter((one) => blockOf(one.address) !== blockOf(change.address))
        .map(({ address, attribute, action }) => ({ address, attribute, action }));
      const origin = await this.origin(plan, traced, at, drivingAttributes(change));
      const isExplained = follows.length > 0 && follows.length === all.length;
      const marks = origin.marks.filter(({ kind }) => !isExplained || kind === "drift");
      return done({ ...origin, marks, follows });
    } catch (error) {
      return remoteFailure(error);
    }
  }

  private async changeAt(
    { id }: PlanRecord,
    head: PlanHead,
    section: "changes" | "outside",
    at: number,
  ): Promise<Change> {
    const attributes = (await this.deps.store.attributes(id, section, [at])).flat();
    return { ...(head[section][at] as PlanHead["changes"][number]), attributes };
  }

  private async origin(plan: PlanRecord, { head, code }: Traced, at: number, attributes: string[]): Promise<Origin> {
    const change = head.changes[at];
    if (!change) return NOWHERE;
    const origin = code ? await new Origins(code, plan).of(change, attributes) : NOWHERE;

    const outside = head.outside.findIndex(({ address }) => address === change.address);
    const drift = outside < 0 ? null : await this.changeAt(plan, head, "outside", outside);
    const drifted = drift ? driftedAttributes(drift, await this.changeAt(plan, head, "changes", at), attributes) : [];
    // Drift is certain, and the rest are only leads.
    const marks = drifted.length > 0 && drifted.length === attributes.length ? [] : [...origin.marks];
    if (drift?.action === "delete" && change.action === "create")
      marks.unshift({ kind: "drift", text: "It was deleted outside the tool." });
    if (drifted.length > 0) marks.unshift({ kind: "drift", text: `Changed outside the tool: ${drifted.join(", ")}.` });

    const isCompared = origin.block && code?.applied?.isWhole && code.planned.isWhole && attributes.length > 0;
    if (isCompared && marks.length + origin.edits.length === 0) {
      const text =
        "No edit to its lines was found. It may come from drift, a file or data that it reads, a module or a provider.";
      marks.push({ kind: "unknown", text });
    }
    return { ...origin, marks };
  }

  private destroysAll(plan: PlanRecord, { changes }: PlanHead, { manifestCommits }: ManifestHistory): string | null {
    const deletions = changes.filter(({ action }) => action !== "read");
    if (deletions.length === 0 || deletions.some(({ action }) => action !== "delete")) return null;
    if (plan.isFinal) return "The stack is being deleted, so all that it manages is destroyed.";
    const stack = this.deps.fleet.stack(plan.stack);
    // Today's spec says nothing of an earlier plan. Any other deletion comes with its reason.
    const isSet = stack?.destroy && this.deps.plans.standing(plan).state === "pending";
    const wasSet =
      manifestCommits.some(({ fields }) => fields.includes("spec.destroy")) &&
      deletions.every(({ reasons }) => reasons.length === 0);
    return isSet || wasSet ? "The manifest sets destroy: true, so all that the stack manages is destroyed." : null;
  }

  private history(plan: PlanRecord): Promise<ManifestHistory> {
    return this.deps.manifestHistories.of(plan, this.deps.plans.standing(plan).state === "pending");
  }

  private traced(plan: PlanRecord): Promise<Traced> {
    return this.traces(`${plan.id} ${plan.contentHash} ${plan.revision}`, async () => {
      const [head, code] = [await this.deps.store.head(plan.id), await this.code(plan)];
      const isSmall = head.changes.length <= MAX_TRACED_CHANGES && linesOf(head) <= MAX_TRACED_LINES;
      if (!code || !isSmall || head.changes.length === 0) return { head, code, causes: head.causes };
      const { changes } = await this.deps.store.whole(plan.id);
      const { root } = code.planned;
      const ofCode = causesOf(
        changes,
        () => root,
        () => dependenciesIn(code.applied?.root ?? root),
      );
      return { head, code, changes, causes: further(head.causes, ofCode), tracer: new Tracer(changes, root) };
    });
  }

  private async code(plan: PlanRecord): Promise<Code | null> {
    const { fleet, remotes } = this.deps;
    const url = plan.code.url ?? findCode(plan.stack, fleet.objects)?.url;
    const remote = url !== undefined && commitOf(plan.revision) ? remotes.find(url) : null;
    if (!remote?.ok) return null;
    const { git } = remote.value;
    const inputs = fleet.stack(plan.stack)?.inputs ?? NO_INPUTS;
    const at = async (revision: string | null): Promise<Version | null> => {
      const commit = commitOf(revision);
      if (!commit || !(await git.has(commit))) return null;
      return { commit, ...(await readConfiguration(git, commit, { path: plan.code.path, inputs })) };
    };
    const planned = await at(plan.revision);
    return planned && { remote: remote.value, inputs, planned, applied: await at(plan.baseRevision) };
  }
}
