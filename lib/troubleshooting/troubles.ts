import type { z } from "zod";
import { type Access, NO_STACK } from "@/lib/auth/access";
import type { Fleet } from "@/lib/cluster/fleet";
import type { Remotes } from "@/lib/proposal/remotes";
import type { User } from "@/lib/user";
import type { RunnerPods } from "@/lib/cluster/runner-pods";
import type { StackEvents } from "@/lib/cluster/stack-events";
import { lineLink } from "@/lib/forge/links";
import { findCode } from "@/lib/manifest/origin";
import { done, fail, type Outcome } from "@/lib/outcome";
import { type StackRef, stackKey } from "@/lib/stack/ref";
import { commitOf } from "@/lib/stack/revision";
import type { Stack } from "@/lib/stack/stack";
import { pathInRepository, readFailure } from "@/lib/stack/trouble/diagnostics";
import { type Drift, readDrift } from "@/lib/stack/trouble/drift";
import { type Episode, type EpisodeKind, isLeftByWebhook, type Symptom, symptomOf } from "@/lib/stack/trouble/episode";
import { holderOf, readLock, runnerName } from "@/lib/stack/trouble/lock";
import { adviceFor, adviceOnDrift } from "@/lib/stack/trouble/next-steps";
import { buildGraph } from "@/lib/workspace/graph/build";
import { adviceOnWait } from "@/lib/workspace/graph/waits";
import type { EpisodeStore } from "./episode-store";
import type { Episodes } from "./episodes";
import type * as schema from "./schema";

export type PlacedDiagnostic = FailureView["diagnostics"][number];

export type FailureView = z.output<typeof schema.explained>;

export interface DriftView extends Drift {
  message: string;
}

export type Troubles = z.output<typeof schema.troubles> & { drift: Drift | null };

type EpisodeView = { episode: Episode } & ({ drift: DriftView } | { failure: FailureView });

interface TroublesDeps {
  access: Access;
  fleet: Fleet;
  remotes: Remotes;
  episodes: Episodes;
  store: EpisodeStore;
  pods: RunnerPods;
  events: StackEvents;
}

const COUNTED_DAYS = 30;
const EPISODES_SHOWN = 10;
const DAY_MS = 86_400_000;

/** What is wrong with a stack and what was, for those who may see it. */
export class StackTroubles {
  constructor(private readonly deps: TroublesDeps) {}

  async of(user: User, ref: StackRef): Promise<Outcome<Troubles>> {
    const { episodes, store, events } = this.deps;
    const stack = await this.find(user, ref);
    if (!stack) return NO_STACK;
    const spans = await store.spans(new Date(Date.now() - COUNTED_DAYS * DAY_MS).toISOString(), ref);
    const count = (kind: EpisodeKind): number => spans.filter((span) => span.kind === kind).length;
    const symptom = await this.symptomOf(stack);
    const drift = this.driftOf(stack, symptom);
    const failure = this.failureOf(stack, symptom);
    const wait = stack.phase === "blocked" ? await this.adviceOnWait(user, stack) : null;
    return done({
      failure: failure && { ...failure, next: wait ?? failure.next },
      lock: stack.phase === "locked" ? this.lockOf(stack) : null,
      drift,
      unmended: drift ? null : episodes.openOf(ref, "drift"),
      failedApply: this.failedApplyOf(stack, symptom),
      events: { items: events.of(stack), state: events.stateAt(ref) },
      counts: { drift: count("drift"), failure: count("failure"), days: COUNTED_DAYS },
      episodes: await store.newest(ref, EPISODES_SHOWN),
    });
  }

  async episode(user: User, ref: StackRef, id: string): Promise<Outcome<EpisodeView>> {
    const stack = await this.find(user, ref);
    const found = stack && (await this.deps.store.withMessage(ref, id));
    if (!found) return fail("not-found", "There is no such episode, or it is not yours to see.");
    const { episode, message } = found;
    if (episode.kind === "drift") return done({ episode, drift: { ...readDrift(message, episode.isCut), message } });
    return done({ episode, failure: this.view(stack, { ...episode, message }) });
  }

  private async find(user: User, ref: StackRef): Promise<Stack | undefined> {
    return (await this.deps.access.allows(user, "get", ref)) ? this.deps.fleet.stack(ref) : undefined;
  }

  /** From the graph of what lies upstream, as far as the reader may see it. */
  private async adviceOnWait(user: User, stack: Stack): Promise<string | null> {
    const { fleet, access } = this.deps;
    const [upstream, missing] = [new Map([[stackKey(stack), stack]]), new Set<string>()];
    for (const { phase, dependsOn } of upstream.values()) {
      for (const ref of phase === "blocked" ? await access.visible(user, dependsOn, (one) => one) : []) {
        const other = fleet.stack(ref);
        if (other) upstream.set(stackKey(ref), other);
        else if (fleet.lacks(ref)) missing.add(stackKey(ref));
      }
    }
    const members = { stacks: [...upstream.values()], workspaces: [], workloads: [], missing };
    return adviceOnWait(buildGraph({ ...members, stateOf: ({ phase }) => phase }), stack);
  }

  private async symptomOf(stack: Stack): Promise<Symptom | null> {
    const failure = this.deps.episodes.openOf(stack, "failure");
    const stored = failure && isLeftByWebhook(stack, failure) && (await this.deps.store.withMessage(stack, failure.id));
    return stored ? { ...stored.episode, message: stored.message, at: stored.episode.startedAt } : symptomOf(stack);
  }

  private failureOf(stack: Stack, symptom: Symptom | null): Troubles["failure"] {
    const { failures: attempts, hasGivenUp, message, isMessageCut: isCut } = stack;
    if (symptom?.kind === "failure") {
      const since = this.deps.episodes.openOf(stack, "failure")?.startedAt ?? symptom.at;
      return { ...this.view(stack, symptom), since, attempts, hasGivenUp };
    }
    // The phase of a stack that is being deleted hides what holds that up.
    const isHeldUp = stack.phase === "deleting" && /Failed$|^DeletionBlocked/.test(stack.reason ?? "");
    if (stack.phase !== "blocked" && !isHeldUp) return null;
    const view = this.view(stack, { reason: stack.reason ?? "", message, isCut, revision: stack.attemptedRevision });
    return { ...view, since: stack.stateAt, attempts: 0, hasGivenUp: false };
  }

  private driftOf(stack: Stack, symptom: Symptom | null): Troubles["drift"] {
    if (stack.phase !== "drifted") return null;
    return {
      ...readDrift(stack.message, stack.isMessageCut),
      message: stack.message,
      next: adviceOnDrift(stack),
      since: this.deps.episodes.openOf(stack, "drift")?.startedAt ?? stack.stateAt,
      checkedAt: stack.lastDriftDetectedAt,
      isLeftOver: symptom?.kind === "failure",
    };
  }

  private failedApplyOf(stack: Stack, symptom: Symptom | null): Troubles["failedApply"] {
    const { applyError: message, isApplyErrorCut: isCut } = stack;
    if (message === null || message === symptom?.message) return null;
    // The revision that it failed at is no longer in the status.
    const view = this.view(stack, { reason: "TFExecApplyFailed", message, isCut, revision: null });
    return { ...view, at: stack.lastApply?.at ?? null };
  }

  private lockOf(stack: Stack): Troubles["lock"] {
    const { pods } = this.deps;
    const info = readLock(stack.message);
    const stem = stack.previewOf?.primary.name ?? stack.name;
    const holder = holderOf(info, {
      isOwnRunner: (pod) => [pod, pod.replace(/-pr-\d+(?=-tf-runner$)/, "")].includes(runnerName(stem)),
      pod: (name) => (pods.stateAt(stack) === "live" ? pods.beside(stack, name) : "unseen"),
      namesakes: (name) => pods.namesakes(stack, name),
    });
    return { ...info, id: stack.lockId, holder };
  }

  private view(stack: Stack, { reason, message, isCut, revision }: Omit<Symptom, "kind" | "at">): FailureView {
    const { diagnostics, rest } = readFailure(message);
    const commit = commitOf(revision);
    const url = commit && findCode(stack, this.deps.fleet.objects)?.url;
    const remote = url ? this.deps.remotes.find(url) : null;
    const placed = diagnostics.map((diagnostic) => {
      const { file, line } = diagnostic;
      const path = file === null ? null : pathInRepository(stack.path, file);
      const config = remote?.ok ? remote.value.config : null;
      return { ...diagnostic, path, url: url && path && line ? lineLink(url, config, { commit, path, line }) : null };
    });
    return { ...adviceFor(reason, message), reason, diagnostics: placed, rest, message, isCut };
  }
}
