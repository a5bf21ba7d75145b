import { join } from "node:path";
import type { StackDefinition } from "./definition";
import { recordedChange } from "./recordings";

/** A stack with an open pull request, which the Branch Planner plans. */
export function previewedStacks(plans: string): StackDefinition[] {
  const { applied, changes } = recordedChange(join(plans, "cache"), "Keep build artifacts for an hour, compressed");
  return [
    {
      ...{ cluster: "production", namespace: "tooling", name: "build-cache", applied },
      spec: { branchPlanner: { enablePathScope: true } },
      changes: changes.map((change) => ({ ...change, branch: "41-longer-build-cache" })),
    },
  ];
}
