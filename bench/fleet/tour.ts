import type { StackItem } from "@/lib/fleet/stack-items";
import { stackPath } from "@/lib/stack/ref";
import type { Tab } from "./tab";

export interface Stop {
  page: string;
  /** What the page's scripts ask for. */
  calls?: string[];
}

const WORDS = ["vault", "aws_s3_bucket", "terraform_data.release", "team-00 dns"];

/** Every screen, with a plan and stacks that this reader may see. `turn` varies which. */
export async function tourFor(tab: Tab, turn: number): Promise<Stop[]> {
  async function pick(phase: string): Promise<StackItem | undefined> {
    const { items = [] } = JSON.parse((await tab.call(`/api/v1/stacks?phase=${phase}`)) || "{}") as {
      items?: StackItem[];
    };
    return items[turn % items.length];
  }
  const planId = (await pick("awaiting-approval"))?.pendingPlan?.id;
  const troubled = [await pick("drifted"), await pick("failed")];
  return [
    { page: "/" },
    { page: "/stacks", calls: [`/api/v1/search?q=${encodeURIComponent(WORDS[turn % WORDS.length] ?? "")}`] },
    ...(planId ? [{ page: `/plans/${planId}`, calls: [`/api/v1/plans/${planId}/approval/rules`] }] : []),
    { page: "/approve" },
    { page: "/fleet" },
    { page: "/fleet/revisions" },
    ...troubled.flatMap((stack) => (stack ? { page: stackPath(stack) } : [])),
    { page: "/fleet/graph" },
    { page: "/fleet/scorecard" },
    { page: "/audit" },
  ];
}

export async function visit(tab: Tab, { page, calls = [] }: Stop): Promise<void> {
  await tab.open(page);
  for (const call of calls) await tab.call(call);
}
