import { z } from "zod";
import { count, flag, mark, maybeText, named, text, texts } from "@/lib/schema";

export const action = named(
  "Action",
  z.enum(["create", "update", "replace", "delete", "read", "import", "move", "forget", "invoke"]),
);

export const summary = named(
  "Summary",
  z
    .object({ add: count, change: count, destroy: count, import: count, forget: count })
    .describe("A replacement counts as an add and a destroy"),
);

export const risk = named(
  "Risk",
  z.object({
    level: z.enum(["danger", "caution", "routine", "none"]),
    headline: text,
    destroyed: count,
    replaced: count,
    holdingData: count.describe("How many of the destroyed and replaced hold data"),
    touchingAccess: count,
  }),
);

export const findingKind = named(
  "FindingKind",
  z.enum(["data", "exposure", "privilege", "capacity", "protection", "audit", "unknown"]),
);

export const finding = named("Finding", z.object({ kind: findingKind, text }));

export const verdict = named("Verdict", z.object({ level: z.enum(["routine", "caution", "danger"]), headline: text }));

export const scalar = named(
  "Scalar",
  z.discriminatedUnion("type", [
    z.object({ type: z.literal("string"), text }),
    // Numbers stay text: they can outgrow a double.
    z.object({ type: z.literal("literal"), text }).describe("A number, a boolean or null, as text"),
    z.object({ type: z.literal("unknown") }).describe("Known after the apply"),
    z.object({ type: z.literal("sensitive") }).describe("Masked"),
  ]),
);

const ofEveryDiff = {
  key: maybeText.describe("The attribute, map key or block name; null for a list item"),
  op: z.enum(["add", "remove", "change", "same"]),
  forcesReplacement: mark,
  notes: texts.optional(),
};

const leaves = [
  z.object({ kind: z.literal("value"), ...ofEveryDiff, before: scalar.optional(), after: scalar.optional() }),
  z.object({
    kind: z.literal("text"),
    ...ofEveryDiff,
    lines: z
      .array(z.object({ op: z.enum(["add", "remove", "same"]), text }))
      .describe("In a text of over 100,000 lines, an item can hold several, with line feeds between them"),
    becomes: scalar.optional(),
  }),
  z
    .object({ kind: z.literal("hidden"), count, of: z.enum(["attribute", "element", "block"]) })
    .describe("Unchanged parts that the plan's text leaves out"),
  z.object({ kind: z.literal("unparsed"), lines: texts }).describe("Lines that could not be read, as they came"),
] as const;
const group = z.object({
  kind: z.enum(["object", "list", "block", "json"]),
  ...ofEveryDiff,
  becomes: scalar.optional(),
});

/** The compiler infers no type that holds itself. */
type Tree = z.output<(typeof leaves)[number]> | (z.output<typeof group> & { children: Tree[] });

export const diff: z.ZodType<Tree> = named(
  "Diff",
  z.discriminatedUnion("kind", [...leaves, group.extend({ children: z.lazy(() => z.array(diff)) })]),
);

export const change = named(
  "Change",
  z.object({
    address: text,
    action,
    module: text.describe("Empty for the root"),
    mode: z.enum(["managed", "data", "action"]),
    type: text,
    name: text,
    deposed: text.optional(),
    tainted: mark,
    movedFrom: text.optional(),
    // Set on every import. `id` is null where the plan doesn't show it.
    imported: z.object({ id: maybeText, identity: text.optional().describe("As JSON, in place of an id") }).optional(),
    replaceOrder: z.enum(["destroy-first", "create-first"]).optional(),
    keepsOld: mark.describe("The old object is forgotten, not destroyed"),
    forcedBy: texts.optional().describe("The attributes that force the replacement"),
    reasons: texts,
    losesData: flag.describe("It destroys or replaces something that holds data"),
    findings: z.array(finding).describe("What it makes worse, or what can't be judged. The gravest kind comes first"),
    attributes: z.array(diff),
  }),
);

export const cause = z.object({
  address: text.describe("Where a chain of changes starts"),
  attribute: maybeText.describe("Null if the change itself is the cause, as when it is tainted or not in the code"),
  action,
  reasons: texts,
  variables: texts.describe("The root module's variables that the attribute reads"),
  instances: count.describe("How many instances of the block start it"),
  destroyed: count,
  replaced: count,
  updated: count,
  changes: texts.describe("The first 100 addresses that follow from it"),
});

export const causes = z.object({
  headline: text,
  total: count,
  untraced: count.describe("Deletions and replacements with a cause that can't be followed"),
  causes: z.array(cause).describe("The 50 that reach furthest"),
  dependents: z
    .array(z.object({ address: text, count, kept: texts }))
    .describe("Blocks of which something is destroyed, with the blocks that depend on them and are kept"),
});

export const planContent = z.object({
  format: z.enum(["text", "json"]),
  tool: z.enum(["OpenTofu", "Terraform"]).nullable(),
  complete: flag.describe("False if it could not be read whole. It can't be approved then"),
  problems: texts.describe("Why it is not complete"),
  digest: text,
  summary,
  verdict,
  causes: named("Causes", causes).optional().describe("Of a JSON plan that destroys or replaces, from its references"),
  changes: z.array(change),
  outputs: z.array(diff),
  outside: z.array(change).describe("Changes made outside the tool. The plan doesn't make them"),
  warnings: z.array(z.object({ title: text, detail: text })),
  unparsed: z.array(z.object({ line: count, lines: texts })).describe("Text that was not understood"),
});
