import { isDeepStrictEqual } from "node:util";
import { digestOf } from "@/demo/flux/origins";
import type { Files } from "@/demo/git";
import { primaryKey } from "./branch-planner";
import type { Terraform } from "./terraform";

/** What OpenTofu printed for one plan. */
export interface Recording {
  /** Of `show -no-color`. */
  text?: string;
  /** Of `show -json`. */
  json?: string;
  /** The plan fails with this. */
  error?: string;
  /** The first apply fails with this. */
  applyError?: string;
  /** The world moves on just as this plan is approved, and from then on the code plans as this. */
  afterApproval?: Recording;
}

export type PlanResult = { changes: boolean; plan: Recording } | { error: string; lock?: string };

/** The values of a stack's `vars` and `varsFrom`. */
export type Variables = Record<string, unknown>;

/** What the controller asks of OpenTofu. `code` is the folder at the stack's `spec.path`. */
export interface Runner {
  plan(stack: Terraform, code: Files, variables?: Variables): Promise<PlanResult>;
  apply(stack: Terraform, code: Files, variables?: Variables): Promise<{ error?: string }>;
  unlock(stack: Terraform): Promise<void>;
  /** The names of the outputs in the state. */
  outputs?(stack: Terraform): string[];
}

/** What one stack plans. It is read at every plan, so a test may change it. */
export interface Script {
  /** The code that was applied before the stand-in started. */
  applied?: Files;
  /** The plan for each version of the code. One without `code` is the plan for any other. */
  changes?: { code?: Files; plan: Recording }[];
  /** The plan for the applied code, until it is applied again. */
  drift?: Recording;
  /** The names of the outputs in its state, once anything is applied. */
  outputs?: string[];
  /** The id of a lock on the state. */
  lock?: string;
  /** The values that were applied, and the plan for each other set, whatever the code. Without it they change no plan. */
  variables?: { applied: Variables; changes: { values: Variables; plan: Recording }[] };
  /** The plan for `spec.destroy`, and for a deletion with `destroyResourcesOnDeletion`. */
  destroy?: Recording;
  /** Each plan lasts until this is done. */
  whilePlanning?(stack: Terraform): Promise<void>;
}

/** What has happened to a stack since, as plain data that can be saved. */
export interface StackState {
  applied?: string;
  mendedDrift?: string;
  releasedLock?: string;
  failedApply?: string;
  movedOn?: string;
  variables?: Variables;
}

const DESTROYED = "destroyed";

const noChanges: Recording = {
  text: `
No changes. Your infrastructure matches the configuration.

OpenTofu has compared your real infrastructure against your configuration and
found no differences, so no changes are needed.
`,
  json: JSON.stringify({ format_version: "1.2", terraform_version: "1.11.5", planned_values: { root_module: {} } }),
};

/** Answers with recorded plans. `scripts` and `states` are keyed by `namespace/name`. */
export function recordedRunner(scripts: Record<string, Script>, states: Record<string, StackState> = {}): Runner {
  function lookUp(
    stack: Terraform,
    code: Files,
    variables: Variables = {},
  ): { script: Script; state: StackState; id: string; plan?: Recording } {
    const key = primaryKey(stack);
    const script = scripts[key] ?? {};
    const state = (states[key] ??= { applied: script.applied && fingerprint(script.applied) });
    const id = fingerprint(code);
    if (stack.metadata.deletionTimestamp) return { script, state, id, plan: script.destroy ?? noChanges };
    if (stack.spec.destroy && script.destroy) {
      return { script, state, id: DESTROYED, plan: state.applied === DESTROYED ? noChanges : script.destroy };
    }
    if (script.variables && !isDeepStrictEqual(variables, state.variables ?? script.variables.applied)) {
      const change = script.variables.changes.find(({ values }) => isDeepStrictEqual(values, variables));
      return { script, state, id, plan: change?.plan };
    }
    if (id === state.applied) {
      const drift = script.drift && digestOf(script.drift) !== state.mendedDrift ? script.drift : undefined;
      return { script, state, id, plan: drift ?? noChanges };
    }
    const changes = script.changes ?? [];
    const change =
      changes.find((each) => each.code && fingerprint(each.code) === id) ?? changes.find((each) => !each.code);
    if (change?.plan.afterApproval && /^plan-.*[0-9a-f]{3}$/.test(stack.spec.approvePlan ?? "")) state.movedOn = id;
    return { script, state, id, plan: state.movedOn === id ? change?.plan.afterApproval : change?.plan };
  }

  return {
    async plan(stack: Terraform, code: Files, variables?: Variables): Promise<PlanResult> {
      const { script, state, plan } = lookUp(stack, code, variables);
      await script.whilePlanning?.(stack);
      if (script.lock && script.lock !== state.releasedLock) {
        return { error: lockError(stack, script.lock), lock: script.lock };
      }
      if (!plan)
        return { error: "The stand-in runs no OpenTofu, and has no recorded plan for this code. Revert the change." };
      return plan.error === undefined ? { changes: plan !== noChanges, plan } : { error: plan.error };
    },

    async apply(stack: Terraform, code: Files, variables?: Variables): Promise<{ error?: string }> {
      const { script, state, id, plan } = lookUp(stack, code, variables);
      if (plan?.applyError !== undefined && state.failedApply !== id) {
        state.failedApply = id;
        return { error: plan.applyError };
      }
      state.applied = id;
      if (script.variables) state.variables = variables;
      state.mendedDrift = script.drift && digestOf(script.drift);
      return {};
    },

    outputs(stack: Terraform): string[] {
      const { script, state } = lookUp(stack, {});
      return state.applied === undefined || state.applied === DESTROYED ? [] : (script.outputs ?? []);
    },

    async unlock(stack: Terraform): Promise<void> {
      const { script, state } = lookUp(stack, {});
      state.releasedLock = script.lock;
    },
  };
}

/** The lock was left by one of the stack's own runners, some hours before the stand-in started. */
function lockError({ metadata }: Terraform, id: string): string {
  const created = new Date(Date.parse(metadata.creationTimestamp ?? "2026-01-01") - 3 * 3_600_000);
  const info = {
    ID: id,
    Path: "",
    Operation: "OperationTypeApply",
    Who: `runner@${metadata.name}-tf-runner`,
    Version: "1.11.5",
    Created: created
      .toISOString()
      .replace("T", " ")
      .replace(/\.\d+Z/, " +0000 UTC"),
  };
  const lines = Object.entries(info).map(([key, value]) => `  ${`${key}:`.padEnd(11)}${value}\n`);
  return `error acquiring the state lock: Lock Info:\n${lines.join("")}`;
}

/** As with OpenTofu, a comment or a README changes no plan. */
function fingerprint(code: Files): string {
  const isCode = (line: string): boolean => !/^\s*(#|\/\/|$)/.test(line);
  const paths = Object.keys(code).filter((path) => /\.(tf|json)$/.test(path));
  return digestOf(paths.sort().map((path) => [path, code[path]?.split(/\r?\n/).filter(isCode)]));
}
