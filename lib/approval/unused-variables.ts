import type { Fleet } from "@/lib/cluster/fleet";
import { type ApprovalsFile, keyOfFile, readsApprovals } from "@/lib/manifest/approvals-branch/location";
import { type Values, variableOfKey } from "@/lib/manifest/approvals-branch/values";
import { usesIn } from "@/lib/manifest/approvals-branch/variable";
import { clusterIndex } from "@/lib/manifest/fleet";
import { originOf } from "@/lib/manifest/origin";
import { findEntry, worldOfBranch } from "@/lib/proposal/approvals-branch";
import { inTurns } from "@/lib/proposal/in-turns";
import type { Remotes } from "@/lib/proposal/remotes";
import type { Stack } from "@/lib/stack/stack";

/** Finds the variables on the approvals branch that no manifest and no live stack uses. */
export class UnusedVariables {
  /** By file, its keys and stacks when all were last found in use. The search builds the manifests. */
  private readonly inUse = new Map<string, string>();

  constructor(private readonly deps: { fleet: Fleet; remotes: Remotes; pollMs: number }) {}

  /** None, in any doubt. A failure of Git is thrown. */
  async of(file: ApprovalsFile, values: Values, stacks: Stack[]): Promise<string[]> {
    const { fleet, pollMs } = this.deps;
    const variables = new Set([...values.keys()].map(variableOfKey));
    const state = [...variables, ...stacks.map(({ uid }) => uid)].join();
    if (variables.size === 0 || this.inUse.get(keyOfFile(file)) === state) return [];

    const readers = clusterIndex(fleet.objects, file.cluster).appliers.filter(
      (applier) => applier.namespace === file.namespace && readsApprovals(applier),
    );
    for (const applier of readers) {
      const origin = originOf({ applier, home: file.cluster, release: null }, fleet.objects);
      const world = origin.ok ? await worldOfBranch(this.deps, origin.value, pollMs) : origin;
      if (!world.ok) return [];
      for (const used of (await inTurns(() => usesIn(world.value, file))).keys()) variables.delete(used);
    }
    if (variables.size === 0) this.inUse.set(keyOfFile(file), state);
    if (variables.size === 0 || readers.length === 0) return [];
    // A stack that Git no longer has may still be finishing, or its manifest may be broken for a moment.
    for (const stack of stacks) if (!(await findEntry(this.deps, stack, Infinity)).ok) return [];
    return [...variables];
  }
}
