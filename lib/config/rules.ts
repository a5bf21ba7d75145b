import { z } from "zod";
import { formOf, isTimeZone } from "@/lib/rules/freeze";
import { matchesGlob } from "@/lib/rules/selection";

const text = z.string().trim().min(1);
/** An empty list would quietly select nothing, or nobody. */
const texts = z.array(text).min(1, "name at least one, or leave the setting out");
const name = z.string().regex(/^[a-z0-9][a-z0-9._-]{0,62}$/i, "use letters, digits, '.', '_' and '-'");
const action = z.enum(["create", "update", "replace", "delete", "read", "import", "move", "forget", "invoke"]);
const harmlessAction = z.enum(["create", "update", "read", "import", "move"], {
  error: "only create, update, read, import and move can be approved without a person",
});

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const DURATION = "write it as 30m, 12h or 2d";
const duration = z
  .string(DURATION)
  .regex(/^[1-9]\d{0,5}[smhd]$/, DURATION)
  .transform((given) => ({ text: given, ms: parseInt(given) * (UNIT_MS[given.slice(-1)] ?? 0) }));

const selector = z
  .strictObject({
    clusters: texts.optional(),
    namespaces: texts.optional(),
    names: texts.optional(),
    labels: z.record(text, z.string('a label\'s value is text: quote it, as in "true"')).optional(),
    /** With `resources`, one change must fit both. */
    actions: z.array(action).min(1).optional(),
    resources: texts.optional(),
  })
  .prefault({});

const quorum = z.strictObject({
  approvers: z.number().int().min(1).optional(),
  groups: texts.optional(),
  notAuthor: z.boolean().optional(),
});

const override = z.strictObject({ groups: texts });

const moment = text.refine((given) => formOf(given) !== null, {
  error: 'write it as "2027-01-04 08:00", "Mon 08:00" or "08:00"',
  abort: true,
});

const freeze = z
  .strictObject({
    reason: text.optional(),
    from: moment,
    until: moment,
    timeZone: text.refine(isTimeZone, "give an IANA time zone, such as Europe/Berlin or UTC"),
  })
  .superRefine(({ from, until }, context) => {
    const fault = (message: string): void => context.addIssue({ code: "custom", path: ["until"], message });
    if (formOf(from) !== formOf(until)) fault("write it in the same form as `from`");
    else if (from === until || (formOf(from) === "once" && from > until)) fault("it must come after `from`");
  });

const rule = z.strictObject({
  name,
  match: selector,
  ...quorum.shape,
  /** Whether a token that can't be tied to a person counts as one. */
  machines: z.boolean().default(false),
  /** Needed as well when the plan destroys. What it leaves out is as in the rule. */
  destroy: quorum.optional(),
  neverDestroy: texts.optional(),
  freeze: z.array(freeze).default([]),
  expireAfter: duration.optional(),
  override: override.optional(),
  autoApprove: z
    .strictObject({
      resources: texts,
      actions: z.array(harmlessAction).min(1).default(["update"]),
      outputs: z.boolean().default(false),
      maxChanges: z.number().int().min(1).default(50),
      maxPerDay: z.number().int().min(1).default(10),
      /** Other rules whose approvers are not needed for such a plan. */
      insteadOf: texts.optional(),
      delivery: z.enum(["pull-request", "auto-merge", "direct"]).optional(),
    })
    .optional(),
});

const policyBase = z.strictObject({
  name,
  match: selector,
  paths: texts,
  data: z.array(text).default([]),
  /** By default the engine's name, looked up on PATH. */
  program: text.optional(),
  /** By default v1, and v0 if that doesn't parse. */
  regoVersion: z.enum(["v0", "v1"]).optional(),
  /** Whether an error in a built-in function stops the policy, where Rego would skip the rule. */
  strict: z.boolean().default(false),
  timeoutSeconds: z.number().positive().max(600).default(30),
  override: override.optional(),
});

const policy = z.discriminatedUnion(
  "engine",
  [
    policyBase.extend({
      engine: z.literal("conftest"),
      namespaces: z.union([z.literal("all"), texts], "give a list of packages, or `all`").default(["main"]),
    }),
    policyBase.extend({
      engine: z.literal("opa"),
      query: z.string().regex(/^data(\.\w+|\["[^"]+"\])+$/, "name a rule or a package, as in data.terraform.deny"),
    }),
  ],
  { error: "use conftest or opa" },
);

export type Selector = z.output<typeof selector>;
export type Freeze = z.output<typeof freeze>;
export type Rule = z.output<typeof rule>;
export type Policy = z.output<typeof policy>;

export interface RulesConfig {
  rules: Rule[];
  policies: Policy[];
  /** Each list holds the names and addresses of one person. */
  people: string[][];
}

export const NO_RULES: RulesConfig = { rules: [], policies: [], people: [] };

/** `absolute` resolves a path against the configuration file's folder. */
export function rulesShape(absolute: (path: string) => string): {
  [K in keyof RulesConfig]: z.ZodType<RulesConfig[K]>;
} {
  const located = policy.transform((given) => ({
    ...given,
    paths: given.paths.map(absolute),
    data: given.data.map(absolute),
    program: given.program?.includes("/") ? absolute(given.program) : given.program,
  }));
  return {
    rules: z.array(rule).default([]),
    policies: z.array(located).default([]),
    people: z.array(z.array(text).min(2, "list at least two names of the one person")).default([]),
  };
}

/** A misspelt name must not switch a rule off. */
export function checkRules(config: RulesConfig & { clusters: { name: string }[] }, context: z.RefinementCtx): void {
  const fault = (path: (string | number)[], message: string): void =>
    context.addIssue({ code: "custom", path, message });
  const clusters = config.clusters.map((cluster) => cluster.name);
  const taken = new Set<string>();
  for (const section of ["rules", "policies"] as const) {
    config[section].forEach((entry, index) => {
      if (taken.has(entry.name)) fault([section, index, "name"], `"${entry.name}" is used twice`);
      taken.add(entry.name);
      entry.match.clusters?.forEach((pattern, at) => {
        if (clusters.some((cluster) => matchesGlob(pattern, cluster))) return;
        fault([section, index, "match", "clusters", at], `it fits none of the clusters: ${clusters.join(", ")}`);
      });
    });
  }
  config.rules.forEach(({ autoApprove }, index) =>
    autoApprove?.insteadOf?.forEach((other, at) => {
      if (config.rules.some((one) => one.name === other)) return;
      fault(["rules", index, "autoApprove", "insteadOf", at], "there is no rule of this name");
    }),
  );
}
