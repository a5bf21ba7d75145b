import { done, type Outcome } from "@/lib/outcome";
import { isTemplate } from "./build/variables";
import { textAt } from "./data";
import { helmField } from "./helm-field";
import type { Site } from "./site";
import { variableField } from "./variable-field";
import type { World } from "./world";
import { writeField } from "./write";

const APPROVE_PLAN = ["spec", "approvePlan"];

/** A stack's `approvePlan` as Git has it, wherever that is. */
export interface ApprovalField {
  value: string;
  write(value: string): Outcome<World>;
}

export function approvalField(world: World, site: Site): Outcome<ApprovalField> {
  const { manifest } = site;
  if (manifest === null) return helmField(world, site);
  const value = textAt(manifest.resource.value, ...APPROVE_PLAN);
  if (isTemplate(value)) return variableField(world, site.stack, manifest, APPROVE_PLAN);
  return done({ value, write: (next) => writeField(world, manifest, APPROVE_PLAN, next) });
}
