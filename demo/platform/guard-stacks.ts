import { join } from "node:path";
import { guardWebhook } from "@/demo/guard/set-up";
import type { StackDefinition } from "./definition";
import { readText, recordedChange } from "./recordings";

/** The stack whose world changes between its approval and its apply. */
export const refusedStack = { cluster: "staging", namespace: "web", name: "gateway" };

/** They plan before Countersign is up, fail as real ones would, and so must try again soon. */
const spec = { webhooks: [guardWebhook], retryInterval: "1s" };

export function guardStacks(plans: string): StackDefinition[] {
  const gateway = recordedChange(join(plans, "gateway"), "Time out sooner, and sign with HS512");
  const later = (ending: string): string => readText(join(plans, `gateway/later.${ending}`));
  for (const { plan } of gateway.changes) plan.afterApproval = { text: later("txt"), json: later("json") };
  return [
    {
      ...{ cluster: "production", namespace: "platform", name: "certificates", spec },
      ...recordedChange(join(plans, "certificates"), "Add a certificate for the status page, and renew sooner"),
    },
    { ...refusedStack, ...gateway, spec },
  ];
}
