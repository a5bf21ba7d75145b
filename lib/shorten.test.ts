import { expect, test } from "vitest";
import { shorten } from "./shorten";

test("a text is never cut inside a character", () => {
  expect([shorten("a😀b", 4), shorten("a😀bc", 4), shorten("a😀b", 3)]).toEqual(["a😀b", "a😀…", "a…"]);
});
