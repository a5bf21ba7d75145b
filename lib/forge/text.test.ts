import fc from "fast-check";
import { expect, test } from "vitest";
import { withoutQuickActions } from "./text";

test.each([
  { name: "a command in prose is escaped", before: "a /b\n/close\r/merge", after: "a /b\n\\/close\n\\/merge" },
  { name: "a fence without one is kept", before: "```diff\n+ a\n  /b\n```\n", after: "```diff\n+ a\n  /b\n```\n" },
  { name: "a fence with one is indented", before: "```\n/a\n  b\n```\n/c", after: " ```\n /a\n   b\n```\n\\/c" },
  { name: "a shorter fence closes nothing", before: "````\n```\n/a\n````", after: " ````\n ```\n /a\n````" },
  { name: "an indented fence keeps its indent", before: "  ~~~\n/a\n  b", after: "  ~~~\n /a\n  b" },
  { name: "inline code opens no fence", before: "```a```\n/b", after: "```a```\n\\/b" },
])("$name", ({ before, after }) => {
  expect(withoutQuickActions(before)).toBe(after);
});

test("no line starts with a slash, and only spaces, backslashes and line ends change", () => {
  const piece = fc.constantFrom("\n", "\n", "\r", "\r\n", "```", "````", "~~~", "`", " ", "    ", "/close", "a", ">>>");
  const essence = (text: string) => text.replace(/[\s\\]/g, "");
  const property = fc.property(fc.string({ unit: piece, maxLength: 40, size: "max" }), (markdown) => {
    const disarmed = withoutQuickActions(markdown);
    expect(disarmed).not.toMatch(/^\//m);
    expect(essence(disarmed)).toBe(essence(markdown));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
