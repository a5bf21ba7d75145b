import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { CodeChange, StackDefinition } from "@/demo/platform/definition";
import { readText } from "@/demo/platform/recordings";
import { type StandIn, startStandIn } from "@/demo/start";
import { startCountersign } from "@/e2e/harness/countersign";
import { freePort, makeFolder, removeFolder, until } from "@/e2e/harness/processes";
import { PROJECT_ROOT } from "@/e2e/harness/programs";

/** A file of fixtures/plans, unpacked. */
export function recordedPlan(path: string): string {
  return readText(join(PROJECT_ROOT, "fixtures", "plans", path));
}

export interface PlanServer {
  url: string;
  tokens: StandIn["tokens"];
  /** The id of the stack's pending plan, once it is archived and is not `other`. */
  planId(stack: string, other?: string): Promise<string>;
  /** Commits the changes that were marked `late`. */
  pushLateChanges(): Promise<void>;
  log(): string;
  stop(): Promise<void>;
}

/** A stack that plans `plans` in turn, the first at once and the others late. Each is text or JSON. */
export function stackThatPlans(name: string, ...plans: string[]): StackDefinition {
  const isJson = plans[0]?.startsWith("{");
  const code = (version: number): CodeChange["code"] => ({ "main.tf": `locals {\n  version = ${version}\n}\n` });
  const changes = plans.map((plan, index) => ({
    message: `Move ${name} to version ${index + 1}`,
    code: code(index + 1),
    plan: isJson ? { json: plan } : { text: plan },
    late: index > 0,
  }));
  const spec = { storeReadablePlan: isJson ? "json" : "human" } as const;
  return { cluster: "production", namespace: "platform", name, applied: code(0), changes, spec };
}

/** The built product, in front of the demo's stand-in cluster. */
export async function servePlans(stacks: StackDefinition[], env: Record<string, string> = {}): Promise<PlanServer> {
  const dir = await makeFolder("plans");
  const standIn = await startStandIn({ dir, stacks, port: await freePort() });
  const stopStandIn = async (): Promise<void> => {
    await standIn.stop();
    await removeFolder(dir);
  };
  // Only an unguarded stack's page is made from its plan's text.
  const config = { ...(JSON.parse(readFileSync(standIn.config, "utf8")) as object), approvals: { unguarded: "allow" } };
  const server = await startCountersign({ port: standIn.port, config, env }).catch(async (error: unknown) => {
    await stopStandIn();
    throw error;
  });

  const { tokens, pushLateChanges } = standIn;
  async function pendingId(stack: string): Promise<string | null | undefined> {
    const answer = await fetch(`${server.url}/api/v1/stacks`, {
      headers: { authorization: `Bearer ${tokens.viewer}` },
    });
    const { items } = (await answer.json()) as { items: { name: string; pendingPlan: { id: string | null } | null }[] };
    return items.find(({ name }) => name === stack)?.pendingPlan?.id;
  }
  return {
    url: server.url,
    tokens,
    pushLateChanges,
    log: server.log,
    planId: (stack, other) =>
      until(`the plan of ${stack}`, () => pendingId(stack).then((id) => (id === other ? null : id))),
    async stop(): Promise<void> {
      await server.stop();
      await stopStandIn();
    },
  };
}
