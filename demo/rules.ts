import { keyOf } from "./kube/objects";
import type { Terraform } from "./tofu/terraform";

/** The demo's rules, as its config file holds them. They reach only the namespace `regulated`. */
export const sampleRules = [
  {
    name: "two-people",
    match: { namespaces: ["regulated"], labels: { tier: "critical" } },
    approvers: 2,
    groups: ["approvers"],
    notAuthor: true,
    expireAfter: "24h",
    override: { groups: ["approvers"] },
  },
  {
    name: "keep-the-vault",
    match: { namespaces: ["regulated"] },
    neverDestroy: ["vault_mount"],
  },
  {
    name: "cache-settings",
    match: { namespaces: ["regulated"], names: ["status-page"] },
    autoApprove: { resources: ["terraform_data.cache_policy"], delivery: "direct" },
  },
];

/** Whether a rule has yet to approve, or Countersign to release, this stack. Both move the main branch. */
export function awaitsRule({ metadata, spec }: Terraform): boolean {
  return keyOf(metadata) === "regulated/status-page" && !spec.approvePlan?.startsWith("done-");
}
