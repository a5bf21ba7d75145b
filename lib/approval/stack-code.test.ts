import { expect, test } from "vitest";
import { Origin } from "@/lib/git/testing/origin";
import { changedCode, commitsToCode } from "./stack-code";

async function subjectsSince(origin: Origin, to: string) {
  const git = origin.open();
  await git.fetch();
  const changed = await changedCode(git, origin.first, to, "app");
  const commits = await commitsToCode(git, { from: origin.first, to, limit: 10 }, "app", changed);
  return commits.map(({ subject }) => subject);
}

test("code that reaches the repository's root has every commit behind its plan", async () => {
  const origin = new Origin({ "app/main.tf": 'locals { all = fileset("../", "*.json") }\n', "limits.json": "1" });
  const to = origin.commit({ "limits.json": "2" }, "Raise the limit");
  expect(await subjectsSince(origin, to)).toEqual(["Raise the limit"]);
});

test("a module that the code has since dropped still counts, and another stack's folder doesn't", async () => {
  const origin = new Origin({ "app/main.tf": 'module "m" { source = "../module" }\n', "module/main.tf": "# 1\n" });
  origin.commit({ "module/main.tf": "# 2\n" }, "Change the module");
  origin.commit({ "other/main.tf": "# 1\n" }, "Add another stack");
  const to = origin.commit({ "app/main.tf": "\n" }, "Drop the module");
  expect(await subjectsSince(origin, to)).toEqual(["Drop the module", "Change the module"]);
});
