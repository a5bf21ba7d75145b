import { describe, expect, test } from "vitest";
import { missing } from "@/e2e/harness/programs";
import { Faults } from "./testing/faults";
import { type GiteaHost, giteaHosts, gitHubStandIn, subjectsOf } from "./testing/hosts";
import { codeOf, stack, WHOLE_LIFE } from "./testing/stacks";
import { World } from "./testing/world";

type Forge = GiteaHost | Awaited<ReturnType<typeof gitHubStandIn>>;

const giteaHost = giteaHosts();
const skipped = missing("gitea");
const struckAt = (start: string) => expect.stringMatching(`^${start}`);

describe.each(["kill", "failure"] as const)("with a %s at every step", (kind) => {
  // A release merges by itself, so the first of these covers auto-merge too.
  test.for(["pull-request", "direct"] as const)(
    "a held approval by %s lands once, and is released once",
    async (delivery, { skip }) => {
      if (skipped && delivery === "pull-request") skip(skipped);
      // A direct commit needs only Git, which costs far less without Gitea around it.
      const makeHost = delivery === "direct" ? gitHubStandIn : giteaHost;
      const world = await World.start<Forge>(makeHost, [stack("app", { source: "own" })], { repository: { delivery } });
      const planId = world.plan("app");
      const faults = new Faults(world, kind);
      const follow = () => faults.getThrough(() => world.follow());

      await faults.getThrough(async () => (await world.approval(planId)) ?? world.give("app"));
      await follow();
      if (delivery === "pull-request") await world.host.merge((await world.approval(planId)).change);
      await follow();
      await world.reconcile();
      while ((await world.approval(planId)).release.state !== "done") await follow();
      await world.restart();
      await follow();

      const { planName, state, id } = await world.approval(planId);
      const changes = [`Approve ${planName} for prod/apps/app`, "Release the approval of prod/apps/app"];
      const pulls = "pulls" in world.host ? world.host.pulls : await world.host.repository.pulls();
      expect(pulls).toMatchObject(delivery === "direct" ? [] : changes.map((title) => ({ title, merged: true })));
      expect(await subjectsOf(world.host)).toEqual(changes);
      expect({ state, id }).toEqual({ state: "applied", id: expect.stringMatching(/-1$/) });
      expect(await world.timeline(planId)).toEqual(WHOLE_LIFE);
      expect(await world.manifest("app")).not.toMatch(/commit:|plan-main/);
      expect(await world.context.ledger.read.unsettledProposals()).toEqual([]);

      const steps = delivery === "direct" ? ["git.push"] : ["git.push", "forge.open"];
      const points = steps.flatMap((step) =>
        ["approve", "release"].flatMap((of) => [`before ${step} at ${of}`, `after ${step} at ${of}`]),
      );
      expect([...faults.struck]).toEqual(expect.arrayContaining(points.map(struckAt)));
    },
  );

  test("a renamed approval keeps its one pull request, which is closed once when it is superseded", async ({
    skip,
  }) => {
    if (skipped) skip(skipped);
    const world = await World.start(giteaHost, [stack("app")]);
    const { planId, change } = await world.approve("app");
    const faults = new Faults(world, kind);

    await world.code.commit({ "notes.md": "Unrelated" });
    await world.reconcile();
    await faults.getThrough(() => world.follow());
    const planName = (await world.live("app")).status?.plan?.pending;
    expect(await world.manifest("app", change.branch)).toContain(planName);

    await world.changeCode("app", codeOf(2));
    await faults.getThrough(() => world.follow());
    const title = `Approve ${planName} for prod/apps/app`;
    expect(await world.host.repository.pulls()).toMatchObject([{ title, state: "closed", merged: false }]);
    expect(await world.host.comments(change.number)).toEqual([
      expect.stringContaining("a newer plan, with other changes"),
    ]);
    expect(await world.timeline(planId)).toEqual(["approved", "renamed", "superseded"]);
    expect([...faults.struck]).toEqual(
      expect.arrayContaining(["after forge.update", "after forge.close"].map(struckAt)),
    );
  });
});
