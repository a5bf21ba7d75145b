import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findOrigin } from "./origin";
import { waitWarning } from "./release-wait";
import type { Raw } from "./testing/objects";
import { readFiles } from "./testing/real";
import { filesEdited, fleetOf, stackOf } from "./testing/scene";

// What Argo CD 3.5.1 and helm-controller 1.5.5 made of the repository beside it, less conditions and older history.
const FOLDER = join(import.meta.dirname, "../../fixtures/layouts/recorded-controllers");
const live: Raw[] = JSON.parse(readFileSync(join(FOLDER, "objects.json"), "utf8")).items;
const scene = { live, files: readFiles(join(FOLDER, "repo")) };
const keyOf = (name: string) => `prod/flux-system/${name}`;

test.each([
  ["a directory", "a-other", "argo/other/stack.yaml"],
  ["an ApplicationSet's overlay", "set-a", "argo/set/a/kustomization.yaml"],
  ["a second source's values", "a-chart", "argo/values/a-chart.yaml"],
  ["an Application's inline values", "a-inline", "argo/apps/inline.yaml"],
  ["a HelmRelease's values", "legacy", "clusters/prod/legacy.yaml"],
  ["a HelmRelease whose install failed", "retries", "clusters/prod/retries.yaml"],
])("a stack from %s is approved there", (_, name, file) => {
  expect(filesEdited(scene, undefined, keyOf(name))).toEqual([file]);
  expect(findOrigin(stackOf(keyOf(name)), fleetOf(live))).toMatchObject({
    value: { branch: "main", syncedCommit: expect.stringMatching(/^[0-9a-f]{40}$/) },
  });
});

test("only the release that timed out is said to wait", () => {
  const warned = ["a-chart", "legacy", "retries"].filter((name) => waitWarning(stackOf(keyOf(name)), fleetOf(live)));
  expect(warned).toEqual(["retries"]);
});
