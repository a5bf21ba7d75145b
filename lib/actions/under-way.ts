import type { Ledger } from "@/lib/approval/ledger";
import type { EditRequest } from "@/lib/manifest/edit";
import { fail, type Failure } from "@/lib/outcome";
import type { Proposal } from "@/lib/proposal/records";
import { type StackRef, stackKey } from "@/lib/stack/ref";

type Kind = EditRequest["intent"]["kind"] | "set-up";

/** One brings others along, and they edit the same lines, so a stack takes one of them at a time. */
const SET_UP: Kind[] = ["store-readable-plan", "leave-auto", "own-source", "guard", "approvals-branch", "leave-branch"];

export const isPartOfSetUp = (kind: Kind): boolean => kind === "set-up" || SET_UP.includes(kind);

/** What a change is about. A mount is about the cluster, whichever of its stacks it is asked for. */
export function topicOf({ stack, intent: { kind } }: { stack: StackRef; intent: { kind: Kind } }): string {
  if (kind === "mount") return `${stack.cluster} mount`;
  return `${stackKey(stack)} ${isPartOfSetUp(kind) ? "set-up" : kind}`;
}

export function stacksOf({ requests }: { requests: EditRequest[] }): StackRef[] {
  return [...new Map(requests.map(({ stack }) => [stackKey(stack), stack])).values()];
}

/** The change that is on its way into Git with the same topic, if there is one. */
export type UnderWay = (stack: StackRef, kind: Kind) => Proposal | undefined;

export async function changesUnderWay({ read }: Pick<Ledger, "read">): Promise<UnderWay> {
  const byTopic = new Map<string, Proposal>();
  for (const proposal of await read.unsettledProposals()) {
    for (const request of proposal.requests) byTopic.set(topicOf(request), proposal);
  }
  return (stack, kind) => byTopic.get(topicOf({ stack, intent: { kind } }));
}

export function alreadyAsked({ by, branch, closing }: Proposal): Failure {
  const detail = closing
    ? `An earlier change for this, ${branch}, is still being closed. Try again once it is.`
    : `A change for this is under way already: ${by?.name ?? "Countersign"} asked for it, as ${branch}. Merge that, or withdraw it on the stack's page.`;
  return fail("stale", detail, { reason: "under-way" });
}
