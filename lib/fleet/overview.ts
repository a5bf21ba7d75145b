import type { z } from "zod";
import type { User } from "@/lib/user";
import type { Results } from "@/lib/change/results";
import type { KindHealth } from "@/lib/cluster/cluster";
import { groupBy } from "@/lib/group-by";
import { done, fail, type Outcome } from "@/lib/outcome";
import { buildGraph } from "@/lib/workspace/graph/build";
import { changedOutputs, type Downstream, downstreamOf, namespacesBelow } from "@/lib/workspace/graph/downstream";
import { type GraphQuery, type GraphView, onlyClusterOf, viewOf } from "@/lib/workspace/graph/view";
import { type Matrix, matrixOf, type MatrixQuery } from "@/lib/stack/matrix";
import type { PlanHead } from "@/lib/plan/model";
import { matcher, pageOf, type WorkspaceQuery } from "@/lib/stack/filter";
import { namespacesOf, type StackRef } from "@/lib/stack/ref";
import type { Mode } from "@/lib/stack/stack";
import type { State } from "@/lib/stack/state";
import { phaseOfWorkspace, type Workspace } from "@/lib/workspace/workspace";
import type { ClusterView, Stacks } from "./stacks";
import type { Scope } from "./scope";
import type * as schema from "./schema";

export interface ClusterSummary extends ClusterView {
  /** Of the stacks that the reader may see. */
  states: Partial<Record<State, number>>;
  stacks: number;
  workspaces: number;
  /** The namespaces that are watched are not all of them. */
  isPartial: boolean;
  kinds: { kind: string; resource: string; state: KindHealth["state"] }[];
}

/** `live` is false while its watch is not: this is then what we last knew. */
export type WorkspaceItem = WorkspacePage["items"][number];

export type WorkspacePage = z.output<typeof schema.workspacePage>;

/** The screens that show many stacks at once. */
export class Overview {
  constructor(
    private readonly scope: Scope,
    private readonly stacks: Stacks,
    private readonly results: Pick<Results, "lastUnchanged">,
  ) {}

  /** Those in trouble come first. */
  async clusters(user: User): Promise<ClusterSummary[]> {
    const [stacks, workspaces] = await Promise.all([this.scope.stacks(user), this.scope.workspaces(user)]);
    const stateOf = await this.scope.states();
    const summaries = this.stacks.clusters().map((view): ClusterSummary => {
      const { config, kinds = [] } = this.scope.fleet.clusters.get(view.name) ?? {};
      const isHere = ({ cluster }: StackRef): boolean => cluster === view.name;
      const own = stacks.filter(isHere);
      return {
        ...view,
        states: Object.fromEntries([...groupBy(own, stateOf)].map(([state, all]) => [state, all.length])),
        stacks: own.length,
        workspaces: workspaces.filter(isHere).length,
        isPartial: config?.namespaces !== undefined,
        kinds: kinds.map(({ kind: { kind, plural, group }, state }) => ({
          kind,
          resource: `${plural}.${group}`,
          state,
        })),
      };
    });
    const isWell = ({ state, accessError }: ClusterView): number => Number(state === "live" && accessError === null);
    return summaries.sort((a, b) => isWell(a) - isWell(b));
  }

  async matrix(user: User, query: MatrixQuery): Promise<Matrix & { namespaces: string[] }> {
    const stacks = await this.scope.stacks(user);
    const known = { stateOf: await this.scope.states(), lastUnchanged: await this.results.lastUnchanged() };
    return { ...matrixOf(stacks, query, known), namespaces: namespacesOf(stacks) };
  }

  async graph(user: User, query: GraphQuery): Promise<{ view: GraphView | null; namespaces: string[] }> {
    const members = await this.scope.members(user, onlyClusterOf(query));
    const view = viewOf(buildGraph(members, this.scope.deliveries), query);
    return { view, namespaces: namespacesOf(members.stacks, members.workspaces) };
  }

  /** What a plan's changed outputs can reach, as the cluster is now. Null if that is nothing. */
  async downstream(user: User, ref: StackRef, head: Pick<PlanHead, "outputs">): Promise<Downstream | null> {
    const outputs = changedOutputs(head.outputs);
    const planned = outputs.length > 0 ? await this.scope.stack(user, ref) : undefined;
    // A preview writes no outputs, but its pull request would change those of its primary.
    const stack = planned?.previewOf ? await this.scope.stack(user, planned.previewOf.primary) : planned;
    if (!stack) return null;
    const members = await this.scope.members(user, stack.cluster, namespacesBelow(stack, this.scope.fleet.stacks));
    const found = downstreamOf(buildGraph(members), stack, outputs);
    return found.total > 0 || found.secret !== null ? found : null;
  }

  async workspaces(user: User, query: WorkspaceQuery): Promise<WorkspacePage> {
    const visible = await this.scope.workspaces(user);
    const matches = matcher<Workspace & { mode: Mode }>(query, phaseOfWorkspace);
    const matching = visible.filter((one) => matches({ ...one, mode: one.applyMethod }));
    const { items, next } = pageOf(matching, query);
    const namespaces = namespacesOf(visible);
    return { items: items.map((one) => this.itemOf(one)), next, total: matching.length, namespaces };
  }

  async workspace(user: User, ref: StackRef): Promise<Outcome<WorkspaceItem>> {
    const workspace = await this.scope.workspace(user, ref);
    return workspace
      ? done(this.itemOf(workspace))
      : fail("not-found", "There is no such workspace, or it is not yours to see.");
  }

  private itemOf(workspace: Workspace): WorkspaceItem {
    const watches = this.scope.fleet.clusters.get(workspace.cluster)?.neighbours.workspaceWatches ?? [];
    const watch = watches.find(({ namespace }) => namespace === null || namespace === workspace.namespace);
    return { ...workspace, live: watch?.status.state === "live" };
  }
}
