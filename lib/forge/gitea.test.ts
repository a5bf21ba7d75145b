import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeEach, expect, test } from "vitest";
import { type Gitea, startGitea } from "@/e2e/harness/gitea";
import { missing } from "@/e2e/harness/programs";
import { giteaProject } from "./testing/gitea-project";
import { openApproval } from "./testing/scene";

let gitea: Promise<Gitea> | undefined;
beforeEach(({ skip }) => {
  const reason = missing("gitea");
  if (reason) skip(reason);
});
afterAll(async () => (await gitea)?.stop());

/** Moves main once, just before a push to it takes effect. */
const OVERTAKE = `#!/bin/sh
[ "$1" = refs/heads/main ] || exit 0
rm "$0"
commit=$(git -c user.name=Maintainer -c user.email=maintainer@example.com commit-tree -p "$2" -m Overtake "$2^{tree}")
git update-ref "$1" "$commit"
git update-ref refs/heads/overtaker "$commit"
`;

async function overtakenApproval() {
  const project = await giteaProject(await (gitea ??= startGitea()), "gitea");
  const approval = await openApproval(project);
  await writeFile(join(project.bare, "hooks", "update"), OVERTAKE, { mode: 0o755 });

  async function expectBothOnMain() {
    const { repository } = project;
    await repository.fetch();
    expect(await repository.isAncestor(approval.head, "main")).toBe(true);
    expect(await repository.isAncestor("overtaker", "main")).toBe(true);
  }
  return { ...approval, project, expectBothOnMain };
}

test("our merge waits when a push overtakes it, and then loses neither change", async () => {
  const { forge, number, head, expectBothOnMain } = await overtakenApproval();
  const merge = () => forge.mergeIfGreen(number, head);
  const soon = { timeout: 30_000, interval: 200 };
  await expect.poll(merge, soon).toMatchObject({ state: "waiting", why: expect.stringContaining("cannot lock ref") });
  await expect.poll(merge, soon).toEqual({ state: "merged" });
  await expectBothOnMain();
});

test("the harness's maintainer merges again when a push overtakes the merge", async () => {
  const { project, request, number, expectBothOnMain } = await overtakenApproval();
  await project.merge({ ...request, number }, "merge");
  await expectBothOnMain();
});

test("the harness's maintainer commits again when a push overtakes the commit", async () => {
  const { project } = await overtakenApproval();
  await project.advance();
  await project.repository.fetch();
  expect(await project.repository.isAncestor("overtaker", "main")).toBe(true);
  expect(await project.repository.readFile("main", "notes")).toEqual(expect.any(String));
});
