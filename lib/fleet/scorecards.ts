import type { User } from "@/lib/user";
import { counted } from "@/lib/plan/review/wording";
import type { Delivery } from "@/lib/workspace/delivery";
import { placeMatcher } from "@/lib/stack/filter";
import { namespacesOf, refOf, stackKey, type StackRef } from "@/lib/stack/ref";
import { fittingRange, type History, historyOf, type RangeId, startOf } from "@/lib/workspace/score/history";
import { missed } from "@/lib/workspace/score/model";
import { runsPerDay } from "@/lib/workspace/score/runs";
import { type ScoreFacts, stackFindings } from "@/lib/workspace/score/stack-checks";
import { type Score, type ScoreQuery, type ScoreSummary, summarize } from "@/lib/workspace/score/summary";
import { workspaceFindings } from "@/lib/workspace/score/workspace-checks";
import type { Stack } from "@/lib/stack/stack";
import type { Workspace } from "@/lib/workspace/workspace";
import type { EpisodeStore } from "@/lib/troubleshooting/episode-store";
import type { FleetIndexStore } from "./index-store";
import { awaitsSync } from "@/lib/approval/awaits-sync";
import type { Ledger } from "@/lib/approval/ledger";
import type { Indexer } from "./indexer";
import type { Scope } from "./scope";
import type { StatesDeps } from "./states";

interface FleetScorecard extends ScoreSummary {
  history: History;
  namespaces: string[];
}

export interface StackScorecard {
  score: Score;
  history: History;
}

/** Scores are worked out from the cluster as it is. The charts and the unapproved applies come from the database. */
export class Scorecards {
  constructor(
    private readonly scope: Scope,
    private readonly index: FleetIndexStore,
    private readonly episodes: EpisodeStore,
    private readonly indexer: Indexer,
    private readonly deps: Pick<StatesDeps, "episodes"> & { ledger: Ledger },
  ) {}

  async ofFleet(user: User, query: ScoreQuery): Promise<FleetScorecard> {
    const [allStacks, workspaces] = await Promise.all([this.scope.stacks(user), this.scope.workspaces(user)]);
    const matches = placeMatcher(query);
    const stacks = allStacks.filter(matches);
    const { deliveries } = this.scope;
    const scores = [
      ...(await this.scores(stacks)),
      ...workspaces.filter(matches).map((workspace) => scoreWorkspace(workspace, deliveries)),
    ];
    return {
      ...summarize(scores, query),
      history: await this.history(stacks, query.range),
      namespaces: namespacesOf(allStacks, workspaces),
    };
  }

  /** Null for a stack that is gone or hidden, and for a preview. */
  async ofStack(user: User, ref: StackRef, range?: RangeId): Promise<StackScorecard | null> {
    const stack = await this.scope.stack(user, ref);
    if (!stack || stack.isPreview) return null;
    const [score] = await this.scores([stack]);
    return score ? { score, history: await this.history([stack], range) } : null;
  }

  async ofWorkspace(user: User, ref: StackRef): Promise<Score | null> {
    const workspace = await this.scope.workspace(user, ref);
    return workspace ? scoreWorkspace(workspace, this.scope.deliveries) : null;
  }

  private async scores(stacks: Stack[]): Promise<Score[]> {
    const { episodes, ledger } = this.deps;
    const [unapproved, stateOf] = [await ledger.read.unapproved.openCounts(), await this.scope.states()];
    const { deliveries } = this.scope;
    const scores: Score[] = [];
    for (const stack of stacks) {
      const [delivery, state] = [deliveries.ofStack(stack), stateOf(stack)];
      const hasOpenDrift = state !== "ready" && episodes.openOf(stack, "drift") !== null;
      const isReleased = delivery.code?.isHeld === true && (await awaitsSync(ledger.read, stack));
      scores.push(withUnapproved(scoreStack(stack, delivery, { state, hasOpenDrift, isReleased }), unapproved));
    }
    return scores;
  }

  private async history(stacks: Stack[], wanted: RangeId | undefined): Promise<History> {
    await this.indexer.waitsIndexed();
    const now = Date.now();
    const recordedSince = await this.index.recordedSince();
    const range = wanted ?? fittingRange(recordedSince, now);
    const since = new Date(startOf(range, now)).toISOString();
    const only = stacks.length === 1 ? stacks[0] : undefined;
    const keys = new Set(stacks.map(stackKey));
    const isChosen = ({ stack }: { stack: string }): boolean => keys.has(stack);
    const waits = (await this.index.waits(since, only && stackKey(only))).filter(isChosen);
    const spans = (await this.episodes.spans(since, only)).filter(isChosen);
    return historyOf({ waits, spans, stackCount: stacks.length, recordedSince }, range, now);
  }
}

/** A delivery lasts for as long as its stack and all around it stay the same, and with the same facts so does the score. */
const scored = new WeakMap<Delivery, ScoreFacts & { score: Score }>();

function scoreStack(stack: Stack, delivery: Delivery, facts: ScoreFacts): Score {
  const last = scored.get(delivery);
  const { state, hasOpenDrift, isReleased } = facts;
  if (last?.state === state && last.hasOpenDrift === hasOpenDrift && last.isReleased === isReleased) return last.score;
  const findings = stackFindings(stack, delivery, facts);
  const score: Score = { ...refOf(stack), kind: "Terraform", findings, runs: runsPerDay(stack) };
  scored.set(delivery, { ...facts, score });
  return score;
}

function withUnapproved(score: Score, counts: Map<string, number>): Score {
  const count = counts.size > 0 && counts.get(stackKey(score));
  if (!count) return score;
  const fact = `Nobody approved ${counted(count, "apply", "applies")} of it.`;
  const approved = missed(fact, "See on its page what changed, and acknowledge that.");
  return { ...score, findings: { ...score.findings, approved } };
}

function scoreWorkspace(workspace: Workspace, deliveries: Scope["deliveries"]): Score {
  const findings = workspaceFindings(workspace, deliveries.ofWorkspace(workspace));
  return { ...refOf(workspace), kind: "Workspace", findings, runs: null };
}
