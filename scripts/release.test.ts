import { spawnSync } from "node:child_process";
import { delimiter, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { missing, PROJECT_ROOT, requireProgram } from "@/e2e/harness/programs";
import { temporaryFolder } from "@/lib/git/testing/origin";
import { version } from "../package.json";

const run = (command, args, env = process.env) =>
  spawnSync(command, args, { cwd: PROJECT_ROOT, encoding: "utf8", env });
const release = (args, env?) => run(process.execPath, ["scripts/release.mjs", ...args], env);

test.skipIf(missing("actionlint"))("actionlint finds nothing in the workflow", () => {
  expect(run(requireProgram("actionlint"), [".github/workflows/release.yaml"])).toMatchObject({
    status: 0,
    stdout: "",
  });
});

test("the packages are the repository's owner's, in lower case", () => {
  expect(release(["names", "registry.example.com", "Platform-Team/Fork", `v${version}`]).stdout.split("\n")).toEqual([
    `version=${version}`,
    "image=registry.example.com/platform-team/countersign",
    "charts=oci://registry.example.com/platform-team/charts",
    "",
  ]);
});

test("a tag that is not the version publishes nothing", () => {
  const stderr = expect.stringContaining(`The tag is v99.0.0, but the version in package.json is ${version}`);
  expect(release(["names", "registry.example.com", "a/b", "v99.0.0"])).toMatchObject({ status: 1, stdout: "", stderr });
});

test.skipIf(missing("helm"))("the packaged chart names the image, and keeps its other values", () => {
  const [folder, helm] = [temporaryFolder(), requireProgram("helm")];
  const env = { ...process.env, PATH: dirname(helm) + delimiter + process.env.PATH };
  expect(release(["chart", "registry.example.com/a/countersign", folder], env).status).toBe(0);
  const valuesOf = (chart) => parse(run(helm, ["show", "values", chart]).stdout);
  const before = valuesOf("deploy/helm/countersign");
  expect(valuesOf(join(folder, `countersign-${version}.tgz`))).toEqual({
    ...before,
    image: { ...before.image, repository: "registry.example.com/a/countersign" },
  });
});
