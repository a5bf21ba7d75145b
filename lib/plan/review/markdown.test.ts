import fc from "fast-check";
import { expect, test } from "vitest";
import { headOf } from "@/lib/plan/head";
import type { Plan } from "@/lib/plan/model";
import { planOf, read, textUpdate } from "@/lib/plan/testing/plans";
import { arrange } from "./cards";
import { entriesOf } from "./entries";
import { excerptOf } from "./excerpt";
import { fence, inlineCode } from "./markdown";
import { MARKDOWN_LIMIT, planMarkdown } from "./plan-markdown";
import { assessRisk } from "./risk";
import { printEntry } from "./testing/plans";

function markdownOf(plan: Plan, unparsedLines = 0): Promise<string> {
  const head = headOf(plan);
  const cards = arrange(entriesOf(head));
  const url = "https://countersign.example.com/plans/1";
  return planMarkdown({
    head,
    risk: assessRisk(head),
    stack: "a/b/c",
    url,
    cards,
    unparsedLines,
    excerpt: async ({ entry }) => excerptOf(printEntry(plan, entry)),
  });
}

test("no text can close its fence or its code span", () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom("`", "```", "\n", "\r", " ", "a"), maxLength: 12 }), (text) => {
      const [ticks = "", ...rest] = fence(text).split("\n");
      expect([rest.pop(), rest.join("\n").includes(ticks)]).toEqual([ticks, false]);
      const [, opening = "", inside = ""] = /^(`+)(.*)\1$/.exec(inlineCode(text)) ?? [];
      expect([inside.length > 0, inside.includes(opening), /^`|`$/.test(inside)]).toEqual([true, false, false]);
    }),
    { seed: 3, numRuns: 500 },
  );
});

test("controls and direction overrides are written out", () => {
  expect(fence("a\u202eb\u001b\n", "diff")).toBe("```diff\na\\u202eb\\u001b\n```");
});

test("a plan starts with its verdict and what it destroys, and its text stays inside code", async () => {
  const markdown = await markdownOf(planOf("text-traps/tofu.txt"));
  expect(markdown.split("\n\n").slice(0, 3)).toEqual([
    "### Plan for `a/b/c`",
    "**Destroys 1 resource and replaces 1.** 2 to add, 7 to change, 2 to destroy. <https://countersign.example.com/plans/1>",
    '**Destroy** `terraform_data.odd["v1"]` (`its key is not in the for_each map`)',
  ]);
  expect(markdown).toContain("@everyone");
  expect(markdown.replace(/^(`{3,})diff\n[^]*?\n\1$/gm, "")).not.toMatch(/@everyone|<img/);
});

test("a long plan names every change, and says whose attributes it leaves out", async () => {
  const markdown = await markdownOf(planOf("size-10mb/tofu.txt.gz"));
  const printed = markdown.match(/^```diff$/gm)?.length ?? 0;
  expect(markdown.length).toBeLessThanOrEqual(MARKDOWN_LIMIT);
  expect(markdown.match(/^\*\*Create\*\*/gm)).toHaveLength(240);
  expect(markdown).toContain(`**Left out for length:** the attributes of ${240 - printed} changes.`);
});

test("findings raise the verdict as on the page, and unread lines inside changes are counted", async () => {
  const { plan } = read(textUpdate("      % a new notation"));
  const markdown = await markdownOf(plan, 1);
  expect(markdown).toContain("**Has lines that were not understood.**");
  expect(markdown).toContain("**Not understood: 1 line.**");
});
