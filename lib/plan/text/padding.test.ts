import { expect, test } from "vitest";
import { read, textUpdate } from "@/lib/plan/testing/plans";

const HEREDOC = textUpdate("      + policy = <<-EOT\n            allow  \n        EOT");
const SCALAR = textUpdate("      ~ size = 1 -> 2");
const padded = (text: string) => text.replaceAll("\n", "  \n");
const titles = (text: string) => read(text).plan.warnings.map(({ title }) => title);

test("lines that a terminal has padded give a warning where they change a value", () => {
  expect(read(padded(HEREDOC)).plan.digest).not.toBe(read(HEREDOC).plan.digest);
  expect(titles(padded(HEREDOC))).toEqual(["The text's lines end in spaces"]);
});

test("a heredoc's own spaces give none, and neither does padding that changes nothing", () => {
  expect(titles(HEREDOC)).toEqual([]);
  expect(titles(padded(SCALAR))).toEqual([]);
  expect(read(padded(SCALAR)).plan.digest).toBe(read(SCALAR).plan.digest);
});
