import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { temporaryFolder } from "@/lib/git/testing/origin";
import { loadConfig } from "./load";

const BASE = `url: https://countersign.example.com
auth:
  sessionSecret: { file: secret }
  oidc: { issuer: "https://id.example.com", clientId: countersign, clientSecret: { file: secret } }
clusters: [{ name: production }]
`;

function load(text: string) {
  const folder = temporaryFolder();
  writeFileSync(join(folder, "secret"), "s".repeat(32));
  writeFileSync(join(folder, "config.yaml"), BASE + text);
  return { folder, loaded: loadConfig(join(folder, "config.yaml")) };
}

test("the manual's examples load, with paths from the file's folder", () => {
  const manual = readFileSync(join(import.meta.dirname, "../../docs/rules.md"), "utf8");
  const examples = [...manual.matchAll(/```yaml\n(.*?)```/gs)].map(([, yaml]) => yaml);
  const { folder, loaded } = load(examples.join(""));
  expect(loaded.ok ? loaded.value.policies[0]?.paths : loaded.problem.detail).toEqual([join(folder, "policy")]);
});

const window = (from: string, until: string, zone = "UTC") =>
  `freeze: [{ from: "${from}", until: "${until}", timeZone: ${zone} }]`;

test.each([
  ["approver: 2", "approver: there is no such setting"],
  ["approvers: 0", "approvers: give at least 1"],
  ["groups: []", "groups: name at least one"],
  ["match: { clusters: [prod] }", "clusters.0: it fits none of the clusters: production"],
  ["match: { labels: { critical: true } }", "labels.critical: a label's value is text"],
  ["expireAfter: 24", "expireAfter: write it as 30m, 12h or 2d"],
  [window("Fri 16:00", "08:00"), "until: write it in the same form"],
  [window("2027-01-04 08:00", "2026-12-20 08:00"), "until: it must come after"],
  [window("2026-12-20", "2027-01-04"), 'from: write it as "2027-01-04 08:00"'],
  [window("22:00", "06:00", "Berlin"), "timeZone: give an IANA time zone"],
  ["autoApprove: { resources: [a], actions: [replace] }", "actions.0: only create, update"],
  ["autoApprove: { resources: [a], insteadOf: [b] }", "insteadOf.0: there is no rule of this name"],
  ["approvers: 1 }, { name: a", 'rules.1.name: "a" is used twice'],
])("%s is refused", (settings, message) => {
  const { loaded } = load(`rules: [{ name: a, ${settings} }]`);
  expect(loaded).toMatchObject({ problem: { detail: expect.stringContaining(message) } });
});
