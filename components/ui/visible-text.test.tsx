import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { Prose, VisibleText } from "./visible-text";

const codesIn = (node: React.ReactNode) => renderToStaticMarkup(node).match(/U\+\w+/g) ?? [];

test.each([
  ["a family", "👨\u200d👩\u200d👧"],
  ["a skin tone", "👩🏽\u200d💻"],
  ["the rainbow flag", "🏳\ufe0f\u200d🌈"],
  ["Scotland's flag", "🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}"],
  ["Persian", "می\u200cخواهم"],
  ["a Persian ending on a Latin word", "plan\u200cها"],
  ["Hindi", "क्\u200dष"],
  ["Malayalam", "അവന്\u200d "],
  ["a direction mark in Hebrew", "שלום!\u200f"],
])("%s is ordinary text in a comment, and is still spelt out in a plan", (_, text) => {
  expect(renderToStaticMarkup(<Prose text={text} />)).toBe(text);
  expect(codesIn(<VisibleText text={text} />)).not.toEqual([]);
});

test.each([
  ["ad\u200dmin", "U+200D"],
  ["ad\u200cmin", "U+200C"],
  ["e\u0301\u200dx", "U+200D"],
  ["1\u200d2", "U+200D"],
  ["a\u200fb", "U+200F"],
  ["می\u202eخواهم", "U+202E"],
  ["👍\u{e0061}", "U+E0061"],
])("what only hides in %j is still shown", (text, code) => {
  expect(codesIn(<Prose text={text} />)).toEqual([code]);
});
