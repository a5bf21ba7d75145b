import { isUneventful, typeOf } from "@/lib/syntax/json-resource";
import type { MaskRules } from "../rules";
import { SecretFinder } from "../secrets/finder";
import { fieldOf } from "./fields";
import { rootsOf, type Masking, type Owner } from "./change";
import { resourcesOf, secretsOf } from "./secrets";
import { built, entries, field, type Lazy } from "@/lib/syntax/json";

/** More would keep all of a large plan's strings in memory. */
const MAX_SHORT_TEXTS = 20_000;

/** Learns a plan's secrets. It is not `whole` if it is cut short. */
export function maskingFor(plan: Lazy, rules: MaskRules, whole: boolean): Masking {
  const finder = new SecretFinder(MAX_SHORT_TEXTS);
  for (const secret of secretsOf(plan, whole)) finder.learnMarked(secret);

  const learn = (change: Lazy | undefined, owner: Owner): void =>
    rootsOf(built(change), owner, rules).forEach((root) => finder.learn(root));
  for (const resource of resourcesOf(plan)) {
    if (!isUneventful(resource ?? null)) learn(field(resource, "change"), { type: typeOf(resource) });
  }
  for (const [output, change] of entries(field(plan, "output_changes"))) learn(change, { output });
  for (const [name, variable] of entries(field(plan, "variables"))) {
    finder.learn({ key: null, fields: [fieldOf(name, built(field(variable, "value")) ?? null, [], [])] });
  }
  return { rules, finder };
}
