import { tmpdir } from "node:os";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { gitError } from "@/lib/git/error";
import { openDatabase } from "@/lib/storage/open";
import { countingErrors } from "@/lib/tally";
import { createMetrics } from "./metrics";
import { measureWork } from "./metrics-work";

const ago = (seconds: number) => new Date(Date.now() - seconds * 1000).toISOString();
const approval = (id: string, state: string) => ({
  id,
  planId: id,
  state,
  createdAt: ago(9000),
  stack: { cluster: "prod", namespace: "apps", name: id },
});

beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"] }));
afterEach(() => void vi.useRealTimers());

async function measured(read: object) {
  const opened = await openDatabase(":memory:");
  if (!opened.ok) throw new Error(opened.problem.detail);
  onTestFinished(() => opened.value.destroy());
  const fleet: any = { clusters: new Map([["prod", {}]]), health: [{ name: "prod", state: "forbidden" }], stacks: [] };
  const registry = createMetrics(fleet, { size: 0 }, {} as any);
  const deps: any = { fleet, ledger: { read: { rejectedPlans: async () => new Set(), ...read } }, guarding: {} };
  measureWork(registry, { deps, database: opened.value, dataDir: tmpdir(), isLeader: () => true });
  return { database: opened.value, scrape: async () => (await registry.metrics()).split("\n") };
}

test("an approval's age counts from the event of its state, and it is no longer counted once it has moved on", async () => {
  let unsettled = [approval("a", "stalled"), approval("b", "open"), approval("c", "applied")];
  const events = async () => [
    { kind: "stalled", at: ago(20_000) },
    { kind: "stalled", at: ago(300) },
    { kind: "applied", at: ago(40) },
  ];
  const { scrape } = await measured({ unsettledApprovals: async () => unsettled, events });
  expect(await scrape()).toEqual(
    expect.arrayContaining([
      'countersign_approvals{cluster="prod",state="stalled"} 1',
      'countersign_approval_oldest_seconds{cluster="prod",state="stalled"} 300',
      'countersign_approval_oldest_seconds{cluster="prod",state="open"} 9000',
      'countersign_approval_oldest_seconds{cluster="prod",state="releasing"} 40',
      "countersign_database_up 1",
    ]),
  );
  unsettled = [];
  expect(await scrape()).toContain('countersign_approval_oldest_seconds{cluster="prod",state="stalled"} 0');
});

test("without the database, a scrape says so and leaves out only what is kept there", async () => {
  const { scrape, database } = await measured({ unsettledApprovals: () => Promise.reject(new Error("it is down")) });
  await scrape();
  await database.destroy();
  const lines = await scrape();
  expect(lines).toEqual(
    expect.arrayContaining([
      "countersign_database_up 0",
      "countersign_leader 1",
      'countersign_cluster_state{cluster="prod",state="forbidden"} 1',
    ]),
  );
  expect(lines.filter((line) => line.startsWith("countersign_approval"))).toEqual([]);
});

test("a remote's failures are counted and thrown on, and our own faults are not counted", async () => {
  const { scrape } = await measured({});
  const git = countingErrors("git", "counted", { fetch: (error: Error) => Promise.reject(error) });
  await expect(git.fetch(gitError("refused"))).rejects.toThrow("refused");
  await expect(git.fetch(new Error("ours"))).rejects.toThrow("ours");
  expect(await scrape()).toContain('countersign_remote_errors_total{via="git",repository="counted"} 1');
});
