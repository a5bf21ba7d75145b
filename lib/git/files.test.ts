import { expect, test } from "vitest";
import { Origin } from "./testing/origin";

test("a tree holds patches, and the small files that kustomizations name", async () => {
  const texts = {
    "prod/kustomization.yaml": [
      "patches:\r\n- path: ../shared/no approval.txt # why",
      'patchesStrategicMerge: [override, "large.txt"]',
      "configMapGenerator:\n- files:\n  - values.yaml=prod.values",
    ].join("\n"),
    "prod/transformer.yaml": "apiVersion: builtin\nkind: PatchTransformer\npath: ops.tpl\n",
    "prod/approve.patch": "a",
    "shared/no approval.txt": "b",
    "prod/override": "c",
    "prod/prod.values": "d",
    "prod/ops.tpl": "e",
  };
  const unread = { "prod/main.tf": "locals {}", "prod/large.txt": "1".repeat(2 ** 20 + 1) };
  const origin = new Origin({ ...texts, ...unread });
  const tree = await origin.open().tree(origin.first);
  expect(Object.keys(texts).map(tree.read)).toEqual(Object.values(texts));
  expect(Object.keys(unread).map(tree.read)).toEqual([undefined, undefined]);
});
