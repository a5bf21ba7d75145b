import { describe, expect, test, vi } from "vitest";
import { freePort } from "@/e2e/harness/processes";
import { missingPostgres, queryPostgres } from "@/e2e/harness/postgres";
import { branchesOf, plainHost } from "@/lib/approval/testing/hosts";
import { APPROVER, codeOf, planText, stack, WHOLE_LIFE } from "@/lib/approval/testing/stacks";
import { problemOf, valueOf, World } from "@/lib/approval/testing/world";
import { GUARDED, guardedWorld } from "@/lib/guard/testing/world";
import { LOCKS } from "@/lib/replicas/connection";
import { saying } from "@/lib/stack/trouble/testing/messages";
import { newPostgresUrl } from "@/lib/db/testing/databases";

const soon = (probe) => expect.poll(probe, { timeout: 60_000, interval: 20 });
const onPostgres = async () => ({ database: { url: { file: await newPostgresUrl() } } });

async function startTwo(names: string[], repository = {}) {
  const stacks = names.map((name) => stack(name));
  const options = { config: await onPostgres(), repository: { ...repository, releaseDelivery: "direct" as const } };
  const leader = await World.start(plainHost, stacks, options);
  await soon(() => leader.context.replicas.isLeader).toBe(true);
  return { leader, other: await leader.twin() };
}

describe.skipIf(missingPostgres())("two replicas", () => {
  test("one whose mirror or watch is behind does not end what the other has begun", async () => {
    const { leader, other } = await startTwo(["app"]);
    const planId = leader.plan("app");
    const before = other.context.fleet.stack(other.ref("app"));
    const remote = valueOf(other.context.remotes.find(other.host.bare));
    await remote.fetch();

    const approval = await leader.approve("app");
    const proposal = await other.context.ledger.read.proposal(approval.id);
    await other.services.approvals["reconciler"].deliver(remote, proposal);
    expect(await other.context.ledger.read.proposal(approval.id)).toEqual(proposal);

    await leader.host.merge(approval.change);
    await leader.reconcile((controllers) => controllers.sync());
    await leader.follow();
    expect((await leader.approval(planId)).state).toBe("applying");
    const lagging = vi.spyOn(other.context.fleet, "stack").mockReturnValue(before);
    await other.follow();
    lagging.mockRestore();
    expect((await leader.approval(planId)).state).toBe("applying");

    await leader.released(planId);
    expect(await other.timeline(planId)).toEqual(WHOLE_LIFE);
    expect(await other.context.plans.newest(10)).toMatchObject([{ id: planId, apply: { succeeded: true } }]);
  });

  test.each(["direct", "pull-request"])(
    "a %s push that arrives after another replica has withdrawn its approval is taken out again",
    async (delivery) => {
      const { leader, other } = await startTwo(["app"], { delivery });
      const planId = leader.plan("app");
      const { git } = valueOf(other.context.remotes.find(other.host.bare));
      const { push } = git;
      const endTurns = `select pg_terminate_backend(pid, 5000) from pg_locks where locktype = 'advisory'
        and classid = ${LOCKS.turn} and database = (select oid from pg_database where datname = current_database())`;
      // The leader's own rounds would race the withdrawal to push the approval.
      await leader.services.approvals["reconciler"].stop();
      vi.spyOn(git, "push").mockImplementationOnce(async (...args) => {
        await queryPostgres((leader.config as any).database.url.file, endTurns);
        valueOf(await leader.services.decisions.withdraw(APPROVER, planId, undefined));
        expect((await leader.approval(planId)).state).toBe("closed");
        return push(...args);
      });
      await expect(other.give("app")).rejects.toThrow("another replica took over");

      if (delivery === "pull-request") return soon(() => branchesOf(leader.host)).toEqual(["main"]);
      expect(await leader.manifest("app")).toContain('approvePlan: "plan-');
      await other.followUntil("the release", async () => (await other.approval(planId)).release.state === "done");
      expect(await leader.manifest("app")).toContain('approvePlan: "done-');
    },
  );

  test("a failure is one episode on both, and the next leader ends it", async () => {
    const { leader, other } = await startTwo(["app"]);
    const live = await leader.live("app");
    const report = (status) => leader.storeOf("app").putStatus({ ...live, status });
    const failureOn = (world) => world.services.troubleshooting.troubles["deps"].episodes.open();

    await report(saying("False", "TFExecPlanFailed", "Error: no such provider"));
    await soon(() => failureOn(other)).toMatchObject([{ kind: "failure", endedAt: null }]);
    expect(failureOn(other)).toEqual(failureOn(leader));

    await leader.stop();
    await report(saying("True", "NoDrift"));
    await soon(() => failureOn(other)).toEqual([]);
    expect(other.context.replicas.isLeader).toBe(true);
  });

  test("a plan that one's guard received is the one that the other shows, even if that missed the news", async () => {
    const planOf = (size) => {
      const change = { actions: ["update"], before: { input: 0 }, after: { input: size } };
      const resource = { address: "terraform_data.a", mode: "managed", type: "terraform_data", name: "a", change };
      return { text: planText(size), json: JSON.stringify({ format_version: "1.2", resource_changes: [resource] }) };
    };
    const changes = [1, 2].map((size) => ({ message: "", code: codeOf(size), plan: planOf(size) }));
    const called = await guardedWorld([stack("app", { spec: GUARDED, changes })], { config: await onPostgres() });
    const listen = { host: "127.0.0.1", port: await freePort() };
    const other = await called.twin({ guard: { ...(called.config as { guard: object }).guard, listen } });
    const first = other.plan("app");
    expect(first).toBe(called.plan("app"));

    const { store } = called.context.guarding;
    const firstReceipt = (await store.receipt(called.ref("app")))!;
    const firstContent = (await store.content(called.ref("app"), firstReceipt))!;
    await called.changeCode("app", codeOf(2));
    const second = called.plan("app");
    await soon(() => other.context.observedPlans.observed(other.ref("app"))).toEqual({
      state: "archived",
      planId: second,
    });

    // A call that leaves the status as it was, and of which nobody is told.
    await store.saveReceipt(called.ref("app"), { ...firstReceipt, id: "later" }, firstContent);
    expect(problemOf(await other.services.approvals.give(APPROVER, second, {})).code).toBe("stale");
    await soon(() => other.context.observedPlans.observed(other.ref("app"))).toEqual({
      state: "archived",
      planId: first,
      backAt: expect.any(String),
    });
  });
});
