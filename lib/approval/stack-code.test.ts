import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { git, Origin } from "@/lib/git/testing/origin";
import { NO_INPUTS } from "@/lib/stack/inputs";
import { stack } from "@/lib/stack/testing/objects";
import { changedCode, commitsToCode, compareCommits, whyUnresolved } from "./stack-code";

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

const runs = (command: string) => `resource "a" "b" {\n  provisioner "local-exec" { command = "${command}" }\n}\n`;

/** Compares each commit with the one before it. */
async function compareEach(origin: Origin, commits: string[], inputs = NO_INPUTS) {
  const git = origin.open();
  await git.fetch();
  const all = [origin.first, ...commits];
  return Promise.all(commits.map((to, index) => compareCommits(git, all[index]!, to, { path: "app", inputs })));
}

test("a change is the stack's through a link, a script and the script that it calls, and no other is", async () => {
  const origin = new Origin({
    "app/main.tf": `\ufeff${runs("bash ${path.module}/../bin/run.sh prod")}`,
    "tools/run.sh": '. "$(dirname "$0")/lib.sh"\n',
    "tools/lib.sh": "echo 1\n",
    "prod.tfvars": "a = 1\n",
  });
  symlinkSync("tools", join(origin.clone, "bin"));
  const changes: Record<string, string>[] = [
    {},
    { "tools/lib.sh": "echo 2\n" },
    { "tools/other.sh": "" },
    { "prod.tfvars": "a = 2\n" },
  ];
  const commits = changes.map((files) => origin.commit(files));
  const inputs = { ...NO_INPUTS, varFiles: ["prod.tfvars"] };
  expect(await compareEach(origin, commits, inputs)).toEqual(["changed", "changed", "same", "changed"]);
  // From a GitRepository the runner gets no link, so the scripts behind it are not known to run.
  const fromGit = { ...inputs, dropsLinks: stack().inputs.dropsLinks };
  expect(await compareEach(origin, commits, fromGit)).toEqual(["unknown", "unknown", "unknown", "changed"]);
});

test("a file that enters or leaves a fileset is a change, and so is a submodule's new commit", async () => {
  const main = 'locals { a = [fileset("../conf", "*.json"), file("../vendor/a")] }\n';
  const origin = new Origin({ "app/main.tf": main, "conf/a.json": "1" });
  const commits = [origin.commit({ "conf/b.json": "1" }), origin.commit({ "conf/b.md": "1" })];
  rmSync(join(origin.clone, "conf/a.json"));
  commits.push(origin.commit({}));
  mkdirSync(join(origin.clone, "vendor"));
  for (const digit of ["1", "2"]) {
    git(origin.clone, "update-index", "--add", "--cacheinfo", `160000,${digit.repeat(40)},vendor`);
    commits.push(origin.commit({}));
  }
  expect(await compareEach(origin, commits)).toEqual(["changed", "same", "changed", "changed", "changed"]);
});

test("of code that may read any file, only its own is changed, and no list of files is called complete", async () => {
  const origin = new Origin({ "app/main.tf": runs("python3 ../run.py"), "run.py": "import helper\n" });
  const commits = [{ "run.py": "import helper, os\n" }, { "helper.py": "" }, {}].map((files) =>
    origin.commit(files as Record<string, string>),
  );
  expect(await compareEach(origin, commits)).toEqual(["changed", "unknown", "same"]);

  const why = (to: string) =>
    whyUnresolved(origin.open(), { from: origin.first, to }, { path: "app", inputs: NO_INPUTS });
  expect(await why(commits[0]!)).toBeNull();
  expect(await why(commits[1]!)).toBe("app/main.tf runs a program that may read any file");
});

test("code that is not UTF-8 can't be compared", async () => {
  const origin = new Origin({ "app/main.tf": Buffer.from("# caf\xe9\n", "latin1") });
  expect(await compareEach(origin, [origin.commit({ other: "" })])).toEqual(["unknown"]);
});
