import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { MANY_LINES, MAX_SHOWN_VALUES } from "@/lib/syntax/limits";
import { hashesOf } from "./digest";
import { GzipWriter } from "./gzip-writer";
import { compareAttributes } from "./json/diff";
import type { Diff } from "./model";
import { diffRows } from "./review/compare";
import { entriesOf } from "./review/entries";
import { excerptOf } from "./review/excerpt";
import { printAttributes, printRows } from "./review/print";
import { isChanged, isGap, type Row } from "./review/row";
import { linesWith, searchableText } from "./review/search";
import { AS_TEXT } from "./review/values";
import { jsonUpdate, read, textUpdate } from "./testing/plans";

const SECRET = "Zx81kQpLm3Vt";
const lines = Array.from({ length: MANY_LINES + 5 }, (_, at) => `k${at}`).with(9, `password: ${SECRET}`);
const yaml = (line: string) => `${lines.with(54_321, line).join("\n")}\n`;
const heredoc = (line: string) =>
  lines.map((text) => `            ${text}`).with(54_321, `          - old\n          + ${line}`);

const lineByLine = (diff: Diff): Diff =>
  diff.kind === "text"
    ? { ...diff, lines: diff.lines.flatMap(({ op, text }) => text.split("\n").map((one) => ({ op, text: one }))) }
    : "children" in diff
      ? { ...diff, children: diff.children.map(lineByLine) }
      : diff;
const changedIn = (rows: Row[]) =>
  excerptOf({ rows, gists: [] }).parts.flatMap((part) =>
    !isGap(part) && part.verbatim && isChanged(part) ? [`${part.op} ${part.value}`] : [],
  );

test.each([
  { form: "JSON", plan: () => jsonUpdate({ before: { v: yaml("old") }, after: { v: yaml("new") } }) },
  { form: "a JSON list", plan: () => jsonUpdate({ before: { v: [yaml("old")] }, after: { v: [yaml("new")] } }) },
  { form: "text", plan: () => textUpdate(`      ~ v = <<-EOT\n${heredoc("new").join("\n")}\n        EOT`) },
])("a text of many lines in $form is kept in runs, and is hashed, shown and searched line by line", ({ plan }) => {
  const { attributes, size } = read(plan()).plan.changes[0]!;
  const single = attributes.map(lineByLine);
  const [rows, each] = [printRows(attributes), printRows(single)];
  expect([rows.length < 200, size, JSON.stringify(attributes).includes(SECRET)]).toEqual([true, each.length, false]);
  expect(hashesOf(attributes)).toEqual(hashesOf(single));
  expect(changedIn(rows)).toEqual(["remove old", "add new"]);
  expect(excerptOf(printAttributes(attributes), [[995, 1010]])).toEqual(
    excerptOf({ rows: each, gists: [] }, [[995, 1010]]),
  );
  expect(linesWith(searchableText(rows), /k77777/g)).toEqual([each.findIndex(({ value }) => value === "k77777") + 1]);
});

test("two plans' long texts are compared line by line", () => {
  const [earlier, later] = ["one", "two"].map((line) => {
    const { plan } = read(textUpdate(`      ~ v = <<-EOT\n${heredoc(line).join("\n")}\n        EOT`));
    return { entry: entriesOf(plan)[0]!, rows: printRows(plan.changes[0]!.attributes) };
  });
  expect(changedIn(diffRows(earlier!, later!))).toEqual(["remove +   one", "add +   two"]);
});

test("a document of too many values is shown in lines, says so, is no routine, and keeps its fingerprint", () => {
  const filler = Array.from({ length: MAX_SHOWN_VALUES / 2000 }, (_, at) => ({ [at]: Array(1000).fill(true) }));
  const [before = "", after = ""] = ["s3:Get", "*"].map((Action) =>
    JSON.stringify({ Statement: [{ Effect: "Allow" }, { Action }, ...filler] }),
  );
  const { plan } = read(jsonUpdate({ before: { policy: before }, after: { policy: after } }, "aws_iam_policy"));
  const { attributes, findings, fingerprint, shape } = plan.changes[0]!;
  const rows = printRows(attributes);
  expect([rows[0]?.note, ...changedIn(rows)]).toEqual([AS_TEXT, 'remove {"Action":"s3:Get"},', 'add {"Action":"*"},']);
  expect(findings).toEqual([{ kind: "unknown", text: "Has a document that is too large to judge" }]);
  const asDocuments = compareAttributes(new Map([["policy", before]]), new Map([["policy", after]]));
  expect([asDocuments[0]?.kind, { fingerprint, shape }]).toEqual(["json", hashesOf(asDocuments)]);
});

test.each(["", "a"])("a long text is packed without cutting a character in two", (start) => {
  const [writer, text] = [new GzipWriter(1), start + "😀".repeat(300_000)];
  writer.writeText(text);
  expect(gunzipSync(writer.done()).toString() === text).toBe(true);
});
