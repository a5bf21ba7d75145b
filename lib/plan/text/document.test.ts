import { expect, test } from "vitest";
import { outline, outlineOf, planOf, read, recorded, textUpdate } from "../testing/plans";

const UPDATE = textUpdate("      ~ size = 1 -> 2");
const heading = (text: string, symbol = "  ~", counts = "0 to add, 1 to change, 0 to destroy") =>
  UPDATE.replace("will be updated in-place", text)
    .replace("  ~ resource", `${symbol} resource`)
    .replace(/0 to add.*destroy/, counts);

test.each([
  {
    reads: "nested and labelled blocks",
    body: `
      ~ rule "a b" { # forces replacement
          ~ port = 1 -> 2

          + empty {}
        }

        # (2 unchanged blocks hidden)`,
    shown: ['~ rule "a b": block !', "  ~ port: 1 -> 2", "  + empty: block", "2 hidden"],
  },
  {
    reads: "a map of objects",
    body: `
      ~ users = {
          - "a\\"b" = {
              - id = 1 -> null
            } -> null,
        }`,
    shown: ["~ users: object", '  - a"b: object', "    - id: 1"],
  },
  {
    reads: "set items that force a replacement",
    body: `
      ~ zones = [
          - "a" # forces replacement,
          + -1, # forces replacement
          + (sensitive value),
        ]`,
    shown: ["~ zones: list", '  - "a" !', "  + -1 !", "  + <sensitive>"],
  },
  {
    reads: "a sensitive block",
    body: `
      ~ auth {
          # At least one attribute in this block is (or was) sensitive,
          # so its contents will not be displayed.
        }`,
    shown: ["~ auth: <sensitive> -> <sensitive>"],
  },
  { reads: "a block known after apply", body: "      ~ disk (known after apply)", shown: ["~ disk: <unknown>"] },
  { reads: "Go's escapes", body: '      + s = "\\a\\x00\\U0001f600\\\\"', shown: ['+ s: "\\u0007\\u0000😀\\\\"'] },
  { reads: "an attribute named EOT", body: "        EOT = 1", shown: ["= EOT: 1"] },
  {
    reads: "past an attribute in an unknown form",
    body: `
      ~ odd  = yamlencode(
          + a: 1
        )
      ~ size = 1 -> 2`,
    shown: ["? ~ odd  = yamlencode(", "? + a: 1", "? )", "~ size: 1 -> 2"],
  },
])("reads $reads", ({ body, shown }) => {
  expect(outlineOf(textUpdate(body))).toEqual(shown);
  expect(read(textUpdate(body)).plan.problems).toEqual([]);
});

test.each([
  {
    is: "an update that is imported, which counts as both",
    verb: 'will be updated in-place\n  # (imported from "x")',
    counts: "1 to import, 0 to add, 1 to change, 0 to destroy",
    plan: { summary: { import: 1, change: 1 }, changes: [{ action: "update", imported: { id: "x" } }] },
  },
  {
    is: "an import by an identity, which is one fact and no reason",
    verb: [
      "will be updated in-place",
      "imported using resource identity: {",
      '  "name": "x",',
      '  "zone": null',
      "}",
    ].join("\n  # "),
    counts: "1 to import, 0 to add, 1 to change, 0 to destroy",
    plan: { changes: [{ reasons: [], imported: { id: null, identity: '{ "name": "x", "zone": null }' } }] },
  },
  {
    is: "a replacement that keeps the old object, and destroys nothing",
    verb: "must be replaced - older instance will not be destroyed (lifecycle.destroy = false)",
    symbol: "  ./+",
    counts: "1 to add, 0 to change, 0 to destroy, 1 to forget",
    plan: { summary: { add: 1, destroy: 0, forget: 1 }, changes: [{ keepsOld: true }] },
  },
  {
    is: "a deferred change, as a warning",
    verb: "was deferred\n  # (because the provider configuration is unknown)",
    counts: "0 to add, 0 to change, 0 to destroy",
    plan: { changes: [], warnings: [{ detail: expect.stringContaining("size = 1 -> 2") }] },
  },
])("reads $is", ({ verb, symbol, counts, plan }) => {
  expect(read(heading(verb, symbol, counts)).plan).toMatchObject({ complete: true, ...plan });
});

test.each([
  ["a count is off", UPDATE.replace("0 to destroy", "1 to destroy"), "counts 1 to destroy, but the text shows 0"],
  ["an action is counted but not shown", UPDATE.replace("destroy.", "destroy. Actions: 1 to invoke."), "1 to invoke"],
  ["it counts something unknown", UPDATE.replace("destroy.", "destroy, 2 to melt."), "2 to melt"],
  ["words and symbol disagree", heading("will be destroyed"), "line 3 can't be read"],
  ["the heading names another type", UPDATE.replace("# example_thing", "# other"), "line 3 can't be read"],
  ["the symbol is unknown", heading("will be melted", "  ?"), "line 3 can't be read"],
  ["it holds two plans", UPDATE + recorded("no-changes/tofu.txt"), "more than one plan"],
  ["it holds one plan twice", UPDATE + UPDATE, "more than one plan"],
  ["a foreign line splits a change", UPDATE.replace("      ~ size", "retrying\n      ~ size"), "breaks off inside"],
  [
    "a foreign line splits the outputs",
    `${UPDATE}\nChanges to Outputs:\n  + a = 1\nretrying\n  + b = 2\n`,
    "outside any change",
  ],
  ["an error follows", `${UPDATE}\nError: Access denied\n`, "The run failed: Access denied"],
])("is not complete when %s", (_, text, problem) => {
  const { plan } = read(text);
  expect(plan.complete).toBe(false);
  expect(plan.problems.join()).toContain(problem);
});

test("keeps lines that it doesn't know, with their numbers", () => {
  const { plan } = read(`$ make plan\n${UPDATE}\nDone in 3s\n`);
  expect(plan.complete).toBe(true);
  expect(plan.unparsed).toEqual([
    { line: 1, lines: ["$ make plan"] },
    { line: 11, lines: ["Done in 3s"] },
  ]);
});

test("a heredoc is no plan, even when both ends of the text are lost", () => {
  const middle = recorded("text-traps/tofu.txt").split("\n").slice(9, 30).join("\n");
  expect(read(middle).plan).toMatchObject({ complete: false, changes: [{ address: "local_file.runbook" }] });
});

test("a colour code in a heredoc is part of the value", () => {
  const body = "      + motd = <<-EOT\n            \x1b[31mred\n        EOT";
  expect(outlineOf(textUpdate(body))).toEqual(["+ motd: text", "  +|\x1b[31mred"]);
});

test("reads boxed warnings, and names the tool", () => {
  const plan = planOf("every-action/terraform.terminal.log");
  expect(plan.tool).toBe("Terraform");
  expect(plan.warnings.map((warning) => warning.title)).toContain("Incomplete lock file information for providers");
  expect(outline(plan.outputs)).toHaveLength(3);
});

test("a block that comes again is read for what it is there", () => {
  const block = (inner: string, end = "") => `      - rule {\n          - port = ${inner}\n        }${end}\n`;
  const blocks = [block("1"), block("1"), block("2"), block("2", " # forces replacement"), block("2"), block("1")];
  expect(outlineOf(textUpdate(blocks.join("")))).toEqual(blocks.flatMap((one) => outlineOf(textUpdate(one))));

  const cut = UPDATE.slice(0, UPDATE.indexOf("      ~ size")) + block("1") + block("1").replace("        }\n", "");
  expect(read(cut).plan.problems).toContain("The text breaks off inside example_thing.main.");
});

test.each(["{\n              a = 1\n            }", "a = 1"])("a removed document marks no other's %j", (root) => {
  const documents = ["~", "~", "-", "+", "~"].map(
    (op) => `      ${op} doc = jsonencode(\n            ${root}\n        )\n`,
  );
  expect(outlineOf(textUpdate(documents.join("")))).toEqual(documents.flatMap((one) => outlineOf(textUpdate(one))));
});
