import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { done, fail } from "@/lib/outcome";
import { PlanStore, unpack } from "./store";
import { StoredTexts } from "./text-store";
import { KINDS, newDatabase } from "@/lib/db/testing/databases";
import { addPlan, PACKED } from "@/lib/db/testing/samples";

test.each(KINDS)("%s: a text stays with the content that it was compared with, and no longer", async (kind) => {
  const db = await newDatabase(kind);
  const texts = new StoredTexts(db);
  const record = await addPlan(db, "1");
  const reviewed = (await texts.lacking("1"))!;
  const [text, missing] = [done(gzipSync("text")), fail("not-found", "missing")];

  await texts.save("1", reviewed, missing);
  expect(await texts.state("1")).toEqual({ isAttached: false, problem: "missing" });
  await texts.save("1", reviewed, text);
  await texts.save("1", reviewed, missing);
  expect(await texts.state("1")).toEqual({ isAttached: true, problem: null });
  expect([await unpack(await texts.packed("1")), await texts.lacking("1")]).toEqual(["text", undefined]);

  await new PlanStore(db).save(record, { ...PACKED, text: gzipSync("other") });
  await texts.save("1", reviewed, text);
  expect(await texts.state("1")).toEqual({ isAttached: false, problem: null });
});
