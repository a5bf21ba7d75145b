import { expect, test } from "vitest";
import { headOf } from "@/lib/plan/head";
import { read, recorded } from "@/lib/plan/testing/plans";
import { compareWithPreview } from "./preview";

const verdict = (preview, real) => compareWithPreview(preview && headOf(read(preview).plan), headOf(read(real).plan));
const text = recorded("vault-policies/tofu.txt");
const json = recorded("vault-policies/tofu.json");

const plan = (...changes: [name: string, size: number][]) =>
  `OpenTofu will perform the following actions:\n\n${changes
    .map(
      ([name, size]) =>
        `  # disk.${name} will be updated in-place\n  ~ resource "disk" "${name}" {\n      ~ size = 1 -> ${size}\n    }\n\n`,
    )
    .join("")}Plan: 0 to add, ${changes.length} to change, 0 to destroy.\n`;
const jsonPlan = (size) =>
  JSON.stringify({
    format_version: "1.2",
    terraform_version: "1.11.5",
    planned_values: {},
    resource_changes: [
      {
        ...{ address: "disk.a", mode: "managed", type: "disk", name: "a" },
        change: { actions: ["update"], before: { size: 1, zone: "x" }, after: { size, zone: "x" } },
      },
    ],
  });

test.each([
  ["the same text", text, text, "same"],
  ["another value", text, text.replace("86400", "7200"), "differs"],
  ["one change more", plan(["a", 2]), plan(["a", 2], ["b", 2]), "more"],
  ["one change more, and another value", plan(["a", 2]), plan(["a", 3], ["b", 2]), "differs"],
  ["one change fewer", plan(["a", 2], ["b", 2]), plan(["a", 2]), "differs"],
  ["changes where none were previewed", null, text, "differs"],
  ["a preview that is cut short", text.slice(0, text.indexOf("Plan: ")), text, "unknown"],
  ["the same as JSON", plan(["a", 2]), jsonPlan(2), "same"],
  ["another value as JSON", plan(["a", 2]), jsonPlan(3), "same-actions"],
  ["another plan as JSON", text, recorded("vault-destroy/tofu.json"), "differs"],
])("%s", (_name, preview, real, expected) => expect(verdict(preview, real)).toBe(expected));

test.each(["vault-policies", "vault-destroy", "grafana-update", "every-action", "secrets", "aws", "outputs-only"])(
  "the text and the JSON of %s are never said to differ",
  (name) => expect(verdict(recorded(`${name}/tofu.txt`), recorded(`${name}/tofu.json`))).toMatch(/^same/),
);

test("a changed value in JSON never passes for the previewed one", () => {
  expect(verdict(text, json.replaceAll("86400", "7200"))).toBe("same-actions");
});
