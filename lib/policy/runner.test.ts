import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { missing } from "@/e2e/harness/programs";
import { temporaryFolder } from "@/lib/git/testing/origin";
import { recorded } from "@/lib/plan/testing/plans";
import { PolicyRunner } from "./runner";
import { type Files, policyOf, subjectOf, write } from "./testing/policies";

beforeEach(({ skip }) => {
  const reason = missing("opa", "conftest");
  if (reason) skip(reason);
});

async function run(engine: string, rego: string | Files, more: object = {}, fixture = "every-action/tofu.json") {
  const files = typeof rego === "string" ? { "main.rego": `package main\n${rego}` } : rego;
  const folder = write(join(temporaryFolder(), "a, b"), files);
  return (await new PolicyRunner().run(policyOf(engine, folder, more), subjectOf(recorded(fixture)))).report;
}

const LIMIT = 'module.team["search"].module.quota.terraform_data.limit';

describe.each(["conftest", "opa"])("%s", (engine) => {
  test("denials, violations and warnings find their resources", async () => {
    const report = await run(
      engine,
      `deny contains sprintf("%s.input is deleted.", [r.address]) if { some r in input.resource_changes; r.index == 1 }
       violation_x contains {"msg": "Not terraform_data.created", "details": {"address": ${JSON.stringify(LIMIT)}}} if true
       warn contains "Neither terraform_data.created2 nor module.m.terraform_data.created" if print("noise")`,
    );
    expect(report).toMatchObject({ denials: 2, warnings: 1, failure: null });
    expect(report.findings.map(({ level, addresses }) => `${level} ${addresses}`).sort()).toEqual([
      `deny ${LIMIT}`,
      "deny terraform_data.worker[1]",
      "warn ",
    ]);
  });

  test("Rego v0 runs unless v1 is asked for", async () => {
    const rego = 'deny[msg] { msg := "old" }';
    expect((await run(engine, rego)).findings).toEqual([{ level: "deny", message: "old", addresses: [] }]);
    expect((await run(engine, rego, { regoVersion: "v1" })).failure?.why).toMatch(/main.rego:2: rego_parse_error/);
  });

  test("data and Rego are read from mounted ConfigMaps, and again when they change", async () => {
    const mount = (files: Files) => {
      const folder = temporaryFolder();
      symlinkSync(write(join(folder, "..2027_01"), files), join(folder, "..data"));
      for (const name of Object.keys(files)) symlinkSync(join("..data", name), join(folder, name));
      return folder;
    };
    const rego =
      'package main\ndefault most := 0\nmost := data.limits.most\ndeny contains "Too many" if count(input.resource_changes) > most';
    const data = mount({ "limits.yaml": "limits: { most: 100 }" });
    const policy = policyOf(engine, mount({ "main.rego": rego }), { data: [data] });
    const [runner, subject] = [new PolicyRunner(), subjectOf(recorded("every-action/tofu.json"))];
    expect((await runner.run(policy, subject)).report).toMatchObject({ denials: 0, failure: null });
    write(data, { "limits.yaml": "limits: { most: 1 }" });
    expect((await runner.run(policy, subject)).report).toMatchObject({ denials: 1, failure: null });
  });

  test("our environment doesn't reach it", async () => {
    vi.stubEnv("GIT_TOKEN", "CANARY-environment");
    const rego = `warn contains name if { some name in ["CANARY", "HOME"]; contains(json.marshal(opa.runtime()), name) }`;
    const { findings } = await run(engine, rego);
    expect(findings.map(({ message }) => message)).toEqual(["HOME"]);
  });

  const ENDLESS =
    'deny contains "x" if { some a in numbers.range(1, 99999); some b in numbers.range(1, 99999); a + b < 0 }';
  const FLOOD = `deny contains sprintf("%d ${"x".repeat(5000)}", [n]) if some n in numbers.range(1, 2000)`;
  test.each<[string, string | Files, object, RegExp]>([
    ["a syntax error", "deny contains if {", {}, /rego_parse_error/],
    ["no Rego", { "notes.md": "" }, {}, /hold no \.rego file/],
    ["a missing folder", "", { paths: ["/nowhere/policy"] }, /can't be read/],
    ["a missing program", "", { program: "no-such-program" }, /no-such-program was not found/],
    ["another package", { "a.rego": 'package other\ndeny contains "x" if true' }, {}, /has no deny|is undefined/],
    ["no rule that gives a verdict", "denny contains 1 if true", {}, /has no deny|is no verdict/],
    ["an endless one", ENDLESS, { timeoutSeconds: 0.3 }, /more than 0.3 s/],
    ["a flood", FLOOD, {}, /more than 8 MB/],
  ])("%s blocks", async (_, rego, more, why) => {
    expect((await run(engine, rego, more)).failure?.why).toMatch(why);
  });
});

test.each([
  ["true", 0],
  ["time.now_ns() > 0", undefined],
])(
  "without the whole plan, a verdict on `%s` holds for the same policy and plan, while it can",
  async (body, later) => {
    const rego = (text: string) => ({ "main.rego": `package main\ndeny contains "x" if { ${text}; false }` });
    const folder = write(temporaryFolder(), rego(body));
    const [policy, subject] = [policyOf("opa", folder), subjectOf(recorded("every-action/tofu.json"))];
    const kept = [await new PolicyRunner().run(policy, subject)];
    async function denials(more: object = {}) {
      const { report } = await new PolicyRunner().run(policy, { ...subject, whole: undefined, kept, ...more });
      if (report.failure) expect(report.failure.why).toContain("use Plan again");
      return report.failure ? undefined : report.denials;
    }
    expect(await denials()).toBe(0);
    expect(await denials({ version: "2" })).toBeUndefined();
    write(folder, rego("1 == 1"));
    expect(await denials()).toBeUndefined();
    write(folder, rego(body));
    expect(await denials()).toBe(0);
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 4 * 60_000 });
    onTestFinished(() => void vi.useRealTimers());
    expect(await denials()).toBe(later);
  },
);

test("a plan that is too large to ask twice gets its verdict, and its messages keep only what is public", async () => {
  const rego = 'package main\ndeny contains sprintf("Made by %s", [input.terraform_version]) if true';
  const policy = policyOf("opa", write(temporaryFolder(), { "main.rego": rego }));
  const subject = { ...subjectOf(recorded("every-action/tofu.json")), masked: async () => null };
  const { report } = await new PolicyRunner().run(policy, subject);
  expect(report).toMatchObject({ denials: 1, failure: null, findings: [{ message: "Made by (hidden)" }] });
});

test("a text plan blocks for good, with the way out", async () => {
  const { failure } = await run("opa", "allow := true", {}, "every-action/tofu.txt");
  expect(failure).toEqual({ why: expect.stringContaining("`storeReadablePlan` to `json`"), mayPass: false });
});

test("conftest takes several namespaces, or all", async () => {
  const files = {
    "a.rego": 'package a\ndeny contains "a" if true',
    "b/b.rego": 'package b.c\nwarn contains "b" if true',
  };
  expect(await run("conftest", files, { namespaces: ["b.c"] })).toMatchObject({ denials: 0, warnings: 1 });
  expect(await run("conftest", files, { namespaces: "all" })).toMatchObject({ denials: 1, warnings: 1 });
  expect((await run("conftest", files, { namespaces: ["b.c", "d"] })).failure?.why).toMatch(/^Package d has no/);
});

test.each([
  ["allow", "allow := true", []],
  ["allow", "default allow := false", ["data.main.allow is not true."]],
  ["allow", 'allow := ["yes"]', "no verdict"],
  ["allow", "allow if false", "undefined"],
  ["deny", "deny if true", ["data.main.deny is true."]],
  ["deny", "default deny := false", []],
  ["deny", 'deny[msg] if msg := "keyed"', ["keyed"]],
  ["deny", 'deny contains {"code": 7} if true', ['{"code":7}']],
  ["problems", 'problems contains {"message": "listed"} if true', ["listed"]],
  ["risky", "risky := true", "no verdict"],
])("an OPA query for %s of `%s`", async (rule, rego, expected) => {
  const { failure, findings, denials } = await run("opa", rego, { query: `data.main.${rule}` });
  if (typeof expected === "string") return expect(failure?.why).toContain(expected);
  expect([failure, denials, findings.map(({ message }) => message)]).toEqual([null, expected.length, expected]);
});

test("a query for a package hears those below it, and an allow rule that is undefined", async () => {
  const { findings } = await run("opa", {
    "a.rego": 'package main\nallowed := ["small"]\nallow if false\nwarn contains "above" if true',
    "b.rego": 'package main.db\ndeny contains "below" if true',
    "c.rego": "package other\nallow if false",
  });
  expect(findings.map(({ message }) => message)).toEqual(["below", "data.main.allow is not true.", "above"]);
});

test("many findings are counted, and the first are kept", async () => {
  const report = await run(
    "opa",
    'warn contains sprintf("%d", [n]) if some n in numbers.range(1, 600)\ndeny contains "z" if true',
  );
  expect([report.denials, report.warnings, report.findings.length, report.findings[0]?.message]).toEqual([
    1,
    600,
    500,
    "z",
  ]);
});
