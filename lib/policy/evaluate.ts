import type { Policy } from "@/lib/config/rules";
import { fail, type Outcome, type Problem } from "@/lib/outcome";
import type { PolicyReport } from "@/lib/rules/report";
import { field, items, openJson, textField } from "@/lib/syntax/json";
import { conftest } from "./conftest";
import { PRINTED, type Said } from "./engine";
import { fitToShow, messageIn, toFinding } from "./findings";
import { maskedInput } from "./input";
import { opa } from "./opa";
import { runProgram } from "./program";
import { redactError, redactMessage, templatesIn } from "@/lib/mask/policy-message";
import { packagesIn, type Sources } from "./sources";

export interface Inputs {
  whole: string;
  /** The JSON as the archive has it, or null if that is longer. */
  masked(maxBytes: number): Promise<string | null>;
  /** Of the resources that change. */
  addresses: string[];
}

const MAX_FINDINGS = 500;
/** A larger masked plan doesn't fit in memory beside the whole one. No message is then proved to hold no secret. */
const MAX_MASKED_BYTES = 32 * 2 ** 20;
const LENIENT = "Fix the rule, or set the policy's `strict` to false to have Rego skip it.";

export function failed({ name }: Policy, why: string, mayPass = true): PolicyReport {
  const failure = { why: fitToShow(why), mayPass };
  return { policy: name, findings: [], denials: 0, warnings: 0, failure, sawPlaceholders: false };
}

async function ask(policy: Policy, { rego }: Sources, input: string): Promise<Outcome<Said[]>> {
  if (rego.length === 0) return fail("invalid", "Its `paths` hold no .rego file.");
  const { program = policy.engine, regoVersion, timeoutSeconds } = policy;
  const [paths, texts] = [rego.map(({ path }) => path), rego.map(({ text }) => text)];
  const engine = policy.engine === "opa" ? opa(policy, packagesIn(texts)) : conftest(policy, paths);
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

async function askMasked(policy: Policy, sources: Sources, inputs: Inputs): Promise<Outcome<Said[]> | null> {
  const masked = await inputs.masked(MAX_MASKED_BYTES);
  return masked === null ? null : ask(policy, sources, maskedInput(masked));
}

async function causeOf(policy: Policy, sources: Sources, inputs: Inputs, { detail, reason }: Problem): Promise<string> {
  if (reason !== PRINTED) return detail;
  const onMasked = await askMasked(policy, sources, inputs);
  const cause = onMasked?.ok === false && onMasked.problem.detail === detail ? detail : redactError(detail, sources);
  return /\beval_(builtin|type)_error\b/.test(detail) ? `${cause.replace(/\.?$/, ".")} ${LENIENT}` : cause;
}

/** Gives each finding's message as it may be shown. */
async function wordingFor(policy: Policy, sources: Sources, inputs: Inputs): Promise<(said: Said) => string> {
  const onMasked = await askMasked({ ...policy, strict: false }, sources, inputs);
  const harmless = new Set(onMasked?.ok ? onMasked.value.map(messageIn) : []);
  const templates = templatesIn(sources);
  let addresses: Set<string> | undefined;
  return (said) => {
    const message = messageIn(said);
    if (said.isOurs || harmless.has(message)) return message;
    addresses ??= addressesOf(inputs.whole);
    return redactMessage(message, templates, addresses);
  };
}

function addressesOf(whole: string): Set<string> {
  const resources = items(field(openJson(Buffer.from(whole)).value, "resource_changes"));
  return new Set(resources.flatMap((resource) => textField(resource, "address") ?? []));
}

/**
 * The verdict is the program's, on the whole plan. Its words are shown as they came only if it says the same of the masked
 * plan, which proves that they hold no secret.
 */
export async function evaluate(policy: Policy, sources: Sources, inputs: Inputs): Promise<PolicyReport> {
  const answer = await ask(policy, sources, inputs.whole);
  if (!answer.ok) return failed(policy, await causeOf(policy, sources, inputs, answer.problem));
  const said = answer.value;
  const denials = said.filter(({ level }) => level === "deny").length;
  const counts = { policy: policy.name, denials, warnings: said.length - denials };
  const report = { ...counts, failure: null, findings: [], sawPlaceholders: false };
  if (said.length === 0) return report;

  const show = await wordingFor(policy, sources, inputs);
  const known = new Set(inputs.addresses);
  // conftest's order changes from run to run. This one puts denials first.
  const findings = said
    .map((one) => ({ one, text: one.level + JSON.stringify(one) }))
    .sort((a, b) => (a.text < b.text ? -1 : 1))
    .slice(0, MAX_FINDINGS)
    .map(({ one }) => toFinding(one, show(one), known));
  return { ...report, findings };
}
