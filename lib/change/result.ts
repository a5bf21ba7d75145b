import type { Stack } from "@/lib/stack/stack";
import { symptomOf } from "@/lib/stack/trouble/episode";

/** The commits of the manifests' repository as a pass of the controller began. */
export interface Manifests {
  /** The newest that the stack may have had. */
  fetched: string | null;
  /** The newest that it is known to have had. */
  synced: string | null;
}

/** What one pass of the controller came to. */
export interface Result {
  state: "planned" | "waiting" | "applying" | "applied" | "no-changes" | "failed" | "drifted";
  at: string;
  revision: string | null;
  /** Null if we did not see the pass. */
  manifests: Manifests | null;
}

type Reported = Omit<Result, "manifests">;

export const FINAL = ["applied", "no-changes", "deleted"];

export const isFinal = ({ state }: { state: string }): boolean => FINAL.includes(state);

/** Null while the status has no result to tell. */
function reportOf(stack: Stack): Reported | null {
  const { phase, plannedAt, plannedRevision, succeededAt, unchangedRevision, appliedRevision } = stack;
  const is = (state: Result["state"], at: string | null, revision: string | null): Reported | null =>
    at === null ? null : { state, at, revision };
  if (phase === "applying") return is("applying", plannedAt, plannedRevision);
  if (stack.isWorking) return null;
  const symptom = symptomOf(stack);
  if (symptom?.kind === "drift") return is("drifted", stack.lastDriftDetectedAt ?? symptom.at, symptom.revision);
  if (symptom) return is("failed", symptom.at, symptom.revision);
  if (phase === "awaiting-approval") return is("waiting", plannedAt, plannedRevision);
  if (phase === "plan-only") return is("planned", plannedAt, plannedRevision);
  if (phase !== "ready") return null;
  const at = [succeededAt, plannedAt, stack.lastApply?.at]
    .filter((time) => time != null)
    .sort()
    .at(-1);
  return is("no-changes", at ?? null, unchangedRevision ?? appliedRevision);
}

/** What is remembered of a stack between two of its states. */
export interface Seen {
  uid: string;
  isWorking: boolean;
  /** The pass that began last, and when it gave its result. */
  pass: { generation: number; manifests: Manifests | null; endedAt: string | null };
  /** The status's own fields, while that pass last worked. */
  fields: string | null;
  /** It stays while the next pass runs, so that an unrelated commit changes nothing. */
  latest: Result | null;
  applied: Result | null;
}

const isSame = (a: Reported | null, b: Reported | null): boolean =>
  a?.state === b?.state && a?.at === b?.at && a?.revision === b?.revision;

const fieldsOf = ({ succeededAt, plannedAt, plannedRevision, lastApply }: Stack): string =>
  [succeededAt, plannedAt, plannedRevision, lastApply?.at].join();

function passOf({ pass, isWorking }: Seen, stack: Stack, hasResult: boolean, now: () => Manifests): Seen["pass"] {
  const { generation, stateAt } = stack;
  const isNewSpec = generation !== pass.generation;
  const appliesItsPlan = stack.phase === "applying" && !isNewSpec;
  if (stack.isWorking && !isWorking && !appliesItsPlan) {
    const { fetched, synced } = now();
    // An applier reports a commit only after it has changed the spec.
    return { generation, manifests: { fetched, synced: isNewSpec ? fetched : synced }, endedAt: null };
  }
  // A watch that lists again can skip a pass's start.
  const wasMissed = hasResult && pass.endedAt !== null && pass.endedAt !== stateAt;
  return wasMissed ? { generation, manifests: null, endedAt: null } : pass;
}

/** `past` are the results that the status will forget: each apply, each revision's failure, and the last calm before a change. */
export function observe(before: Seen | undefined, stack: Stack, now: () => Manifests): { seen: Seen; past: Result[] } {
  const { uid, generation, isWorking, lastApply, stateAt } = stack;
  const fields = isWorking ? fieldsOf(stack) : (before?.fields ?? null);
  const reported = reportOf(stack);
  // Conditions are written a moment before the fields, which are then still those of the plan before.
  const report = reported?.state === "no-changes" && fields === fieldsOf(stack) ? null : reported;
  const apply: Reported | null = lastApply?.succeeded
    ? { state: "applied", at: lastApply.at, revision: stack.appliedRevision }
    : null;
  if (before?.uid !== uid) {
    const [latest, applied] = [report && { ...report, manifests: null }, apply && { ...apply, manifests: null }];
    return {
      seen: { uid, isWorking, fields, pass: { generation, manifests: null, endedAt: null }, latest, applied },
      past: [],
    };
  }

  const hasApplied = apply !== null && !isSame(apply, before.applied);
  const hasResult = report !== null && !isSame(report, before.latest);
  const pass = passOf(before, stack, hasResult || hasApplied, now);
  const { manifests } = pass;
  const latest = hasResult ? { ...report, manifests } : before.latest;
  const applied = hasApplied ? { ...apply, manifests } : before.applied;

  const past = hasApplied ? [before.applied, applied] : [];
  const was = before.latest;
  if (was?.state === "no-changes" && (hasApplied || latest?.state !== "no-changes")) past.push(was);
  const isRetry =
    was?.state === "failed" && was.revision === latest?.revision && was.manifests?.fetched === manifests?.fetched;
  if (hasResult && latest?.state === "failed" && !isRetry) past.push(latest);
  const endedAt = pass.endedAt ?? (report && report.state !== "applying" ? stateAt : null);
  return {
    seen: { uid, isWorking, fields, pass: { ...pass, endedAt }, latest, applied },
    past: past.filter((one) => one !== null),
  };
}
