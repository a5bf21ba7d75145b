import { setImmediate as nextTurn } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { NAME_LABEL, WORKSPACE_LABEL } from "@/lib/plan/stored";
import type { Stack } from "@/lib/stack/stack";
import { LARGE_PLAN_BYTES, MAX_PLAN_BYTES } from "@/lib/syntax/limits";
import type { Cluster } from "./cluster";
import { withStoredPlan } from "./stored-plan";

const STACK = { namespace: "apps", name: "app", workspace: "default", uid: "1", readablePlan: "json" } as Stack;

function holding(size: number): Cluster {
  const labels = { [NAME_LABEL]: "app.json", [WORKSPACE_LABEL]: "default" };
  const metadata = { name: "plan", labels, ownerReferences: [{ uid: "1" }] };
  const items = [{ metadata, data: { tfplan: gzipSync(Buffer.alloc(size), { level: 1 }).toString("base64") } }];
  const getBytes = async () => ({ type: "application/json", bytes: Buffer.from(JSON.stringify({ items })) });
  return { client: { getBytes } } as unknown as Cluster;
}

test("large plans are held one at a time, and a small one waits for none", async () => {
  const events: string[] = [];
  const use = (size: number) =>
    withStoredPlan(holding(size), STACK, async (stored) => {
      events.push(stored.ok ? `${stored.value.bytes.length}` : stored.problem.code);
      await nextTurn();
      if (size > LARGE_PLAN_BYTES) events.push("done");
    });
  await Promise.all([MAX_PLAN_BYTES, MAX_PLAN_BYTES + 1, LARGE_PLAN_BYTES].map(use));
  expect(events.filter((event) => event !== `${LARGE_PLAN_BYTES}`)).toEqual([
    `${MAX_PLAN_BYTES}`,
    "done",
    "too-large",
    "done",
  ]);
  expect(events.indexOf(`${LARGE_PLAN_BYTES}`)).toBeLessThan(events.indexOf("done"));
});
