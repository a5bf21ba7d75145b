import { join } from "node:path";
import type { StackDefinition } from "./definition";
import { recordedChange } from "./recordings";

/** One change in two clusters, recorded apart so that the ids differ, and a third stack that takes another value. */
export function alikeStacks(plans: string): StackDefinition[] {
  const recordings: [cluster: string, name: string, folder: string][] = [
    ["production", "api-limits", "rate-limits"],
    ["staging", "api-limits", "rate-limits-staging"],
    ["staging", "batch-limits", "rate-limits-batch"],
  ];
  return recordings.map(([cluster, name, folder]) => ({
    ...{ cluster, namespace: "traffic", name },
    ...recordedChange(join(plans, folder), "Raise the rate limits"),
  }));
}
