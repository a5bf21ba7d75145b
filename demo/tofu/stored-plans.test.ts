import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { planObjects } from "./stored-plans";
import { planName, type Terraform } from "./terraform";

const prefix = "infra.contrib.fluxcd.io/plan";
const stack: Terraform = {
  apiVersion: "infra.contrib.fluxcd.io/v1alpha2",
  kind: "Terraform",
  metadata: { namespace: "team", name: "app", uid: "u-1" },
  spec: { sourceRef: { kind: "GitRepository", name: "code" } },
};
const hashOfAbc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

test.each([
  ["main@sha1:b8e362c206e3d0", "plan-main-b8e362c206"],
  ["feat/x@sha1:b8e362c206e3d0", "plan-feat/x-b8e362c206"],
  ["latest@sha256:c02eaa064b00", "plan-latest-c02eaa064b"],
  ["sha256:c02eaa064b00", "plan-sha256:c02"],
])("the plan at %s is %s", (revision, name) => {
  expect(planName(revision)).toBe(name);
});

test("a small plan is one ConfigMap", () => {
  expect(planObjects(stack, "plan-x", "human", "abc")).toEqual([
    {
      apiVersion: "v1",
      kind: "ConfigMap",
      data: { tfplan: "abc" },
      metadata: {
        name: "tfplan-default-app",
        namespace: "team",
        labels: { [`${prefix}-name`]: "app", [`${prefix}-workspace`]: "default" },
        annotations: {
          savedPlan: "plan-x",
          [`${prefix}-full-name`]: "app",
          [`${prefix}-full-workspace`]: "default",
          [`${prefix}-hash`]: hashOfAbc,
        },
        ownerReferences: [{ apiVersion: stack.apiVersion, kind: "Terraform", name: "app", uid: "u-1" }],
      },
    },
  ]);
});

test("a JSON plan is gzipped into a Secret, with the hash of the plain bytes", () => {
  const { kind, metadata, data } = planObjects(stack, "plan-x", "json", "abc")[0]!;
  expect([kind, metadata.name, metadata.annotations?.[`${prefix}-hash`]]).toEqual([
    "Secret",
    "tfplan-default-app.json",
    hashOfAbc,
  ]);
  expect(gunzipSync(Buffer.from(data!.tfplan!, "base64")).toString()).toBe("abc");
});

test.each([
  { before: 3, end: "x東", start: "!" },
  { before: 2, end: "\uFFFD\uFFFD", start: "\uFFFD!" },
  { before: 1, end: "x\uFFFD", start: "\uFFFD\uFFFD!" },
])("a cut after $before bytes of a character reads as it does in JSON", ({ before, end, start }) => {
  const chunks = planObjects(stack, "plan-x", "human", `${"x".repeat(1024 * 1024 - before)}東!`);
  expect(chunks.map(({ metadata }) => [metadata.name, metadata.annotations?.[`${prefix}-chunk`]])).toEqual([
    ["tfplan-default-app-0", "0"],
    ["tfplan-default-app-1", "1"],
  ]);
  expect([chunks[0]?.data?.tfplan?.slice(-2), chunks[1]?.data?.tfplan]).toEqual([end, start]);
});
