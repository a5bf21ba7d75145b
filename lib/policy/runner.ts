import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import type { Policy } from "@/lib/config/rules";
import { fail, messageOf, type Outcome } from "@/lib/outcome";
import type { PolicyReport } from "@/lib/rules/report";
import { conftest } from "./conftest";
import type { Said } from "./engine";
import { fitToShow, toFinding } from "./findings";
import { policyInput } from "./input";
import { opa } from "./opa";
import { runProgram } from "./program";
import { absentPartIn, packagesIn, type Sources, sourcesOf } from "./sources";

export interface Subject {
  /** Equal only for the same content. */
  key: string;
  format: "text" | "json";
  addresses: string[];
  /** The masked JSON, as the archive has it. */
  json(): Promise<string>;
}

const RUNS_AT_ONCE = 2;
const MAX_FINDINGS = 500;
/** A policy can read the time, or ask a server. */
const VERDICT_LASTS_MS = 60_000;
const FAILURE_LASTS_MS = 20_000;
const NEEDS_JSON =
  "It needs the JSON plan, and this plan is text. Guard the stack, or set its `storeReadablePlan` to `json` and the cluster's `readSecrets` to true. Or take the stack out of the policy's `match`.";
const INPUT_IS =
  "The input is the plan itself, without its configuration, variables, state and checks. Read input.resource_changes, or take the file out of the policy's `paths`.";

function failed({ name }: Policy, why: string, mayPass = true): PolicyReport {
  const failure = { why: fitToShow(why), mayPass };
  return { policy: name, findings: [], denials: 0, warnings: 0, failure, sawPlaceholders: false };
}

async function ask(policy: Policy, { rego }: Sources, input: string): Promise<Outcome<Said[]>> {
  if (rego.length === 0) return fail("invalid", "Its `paths` hold no .rego file.");
  const texts = await Promise.all(rego.map((file) => readFile(file, "utf8")));
  for (const [index, file] of rego.entries()) {
    const part = absentPartIn(texts[index] ?? "");
    if (part) return fail("invalid", `${basename(file)} reads input.${part}, which is not there. ${INPUT_IS}`);
  }
  const { program = policy.engine, regoVersion, timeoutSeconds } = policy;
  const engine = policy.engine === "opa" ? opa(policy, packagesIn(texts)) : conftest(policy, rego);
  const attempt = async (version: typeof regoVersion): Promise<Outcome<Said[]>> => {
    const printed = await runProgram(program, engine.args(version), { input, timeoutSeconds });
    return printed.ok ? engine.read(printed.value) : printed;
  };
  const parses = (said: Outcome<Said[]>): boolean => said.ok || !said.problem.detail.includes("rego_parse_error");
  const first = await attempt(regoVersion);
  if (regoVersion || parses(first)) return first;
  const second = await attempt("v0");
  return parses(second) ? second : first;
}

async function evaluate(policy: Policy, sources: Sources, subject: Subject): Promise<PolicyReport> {
  const input = policyInput(await subject.json());
  const said = await ask(policy, sources, input);
  if (!said.ok) return failed(policy, said.problem.detail);
  const denials = said.value.filter(({ level }) => level === "deny");
  const warnings = said.value.filter(({ level }) => level === "warn");
  const known = new Set(subject.addresses);
  // conftest's order changes from run to run.
  const inOrder = (some: Said[]): Said[] =>
    some
      .map((one) => ({ one, text: JSON.stringify(one) }))
      .sort((a, b) => (a.text < b.text ? -1 : 1))
      .map(({ one }) => one);
  return {
    ...{ policy: policy.name, denials: denials.length, warnings: warnings.length, failure: null },
    findings: [...inOrder(denials), ...inOrder(warnings)].slice(0, MAX_FINDINGS).map((one) => toFinding(one, known)),
    sawPlaceholders: /\(sensitive value \d+\)/.test(input),
  };
}

/** Runs policies on plans. Whatever goes wrong becomes a report that blocks. */
export class PolicyRunner {
  /** A promise stays only until it settles: before Node 24 it holds on to all of the request that made it. */
  private readonly reports = new LRUCache<string, PolicyReport | Promise<PolicyReport>>({ max: 500 });
  private readonly queue = pLimit(RUNS_AT_ONCE);

  async run(policy: Policy, subject: Subject): Promise<PolicyReport> {
    if (subject.format !== "json") return failed(policy, NEEDS_JSON, false);
    let sources: Sources;
    try {
      sources = await sourcesOf(policy);
    } catch (error) {
      return failed(policy, `Its files can't be read. Check its \`paths\` and \`data\`: ${messageOf(error)}`);
    }
    const key = [policy.name, sources.stamp, subject.key].join(" ");
    const known = this.reports.get(key);
    if (known) return known;

    const running = this.queue(evaluate, policy, sources, subject).catch((error: unknown) =>
      failed(policy, messageOf(error)),
    );
    this.reports.set(key, running);
    const report = await running;
    this.reports.set(key, report, { ttl: report.failure ? FAILURE_LASTS_MS : VERDICT_LASTS_MS });
    return report;
  }
}
