import { expect, test } from "vitest";
import { jsonUpdate, read, textUpdate } from "@/lib/plan/testing/plans";
import { riskOfPlan } from "./plan-risk";

const LOOK = { level: "caution", headline: "1 change needs a closer look" };
const ROUTINE = { level: "routine", headline: "Updates 1; destroys nothing" };
const opened = { before: { publicly_accessible: false }, after: { publicly_accessible: true } };

test.each([
  { plan: "opens a database to the public", text: jsonUpdate(opened, "aws_db_instance"), risk: LOOK },
  { plan: "sets that attribute on an unknown type", text: jsonUpdate(opened), risk: ROUTINE },
  { plan: "resizes it", text: textUpdate("      ~ size = 1 -> 2", "aws_db_instance"), risk: ROUTINE },
  { plan: "has a line that was not understood", text: textUpdate("      ?? size"), risk: LOOK },
])("a plan that $plan is archived as $risk.level", ({ text, risk }) => {
  expect(riskOfPlan(read(text).plan)).toMatchObject(risk);
});
