import { expect, test } from "vitest";
import { read, textUpdate } from "@/lib/plan/testing/plans";
import { titleOf } from "@/lib/plan/review/entry";
import { planFor } from "./testing/cases";

const policy = (statement: object) => ({ policy: JSON.stringify({ Statement: [statement] }) });
const titlesIn = (plan: string) => (read(plan).plan.changes[0]?.findings ?? []).map(titleOf);
const allow = { Effect: "Allow", Action: "s3:Get" };
const deny = { Effect: "Deny", Action: "s3:Get" };
const mfa = { Condition: { Bool: { mfa: "true" } } };
const UNKNOWN = ["Has a setting that is known only after apply"];
const UNPROTECTED = ["Turns off deletion protection"];

test.each([
  [null, policy({ Effect: "Allow", Action: "s3:*" }), ["Adds a wildcard action"]],
  [null, policy({ Effect: "Deny", Action: "s3:*" }), []],
  [null, policy({ Effect: "Allow", Principal: "*", Action: "s3:GetObject" }), ["Allows any principal"]],
  [null, policy({ ...allow, Principal: { AWS: ["arn:1", "*"] } }), ["Allows any principal"]],
  [null, policy({ ...allow, NotPrincipal: { AWS: "arn:1" } }), ["Allows any principal"]],
  [policy({ ...allow, Principal: "*", ...mfa }), policy({ ...allow, Principal: "*" }), ["Allows any principal"]],
  [policy({ ...allow, Principal: "*" }), policy({ ...allow, Principal: "*", ...mfa }), []],
  [null, policy({ Effect: "Allow", NotAction: "iam:*" }), ["Adds a wildcard action"]],
  [
    policy({ Effect: "Allow", NotAction: ["a:*", "b:*"] }),
    policy({ Effect: "Allow", NotAction: ["a:*"] }),
    ["Adds a wildcard action"],
  ],
  [policy({ Effect: "Allow", NotAction: ["a:*"] }), policy({ Effect: "Allow", NotAction: ["a:*", "b:*"] }), []],
  [policy(deny), policy({ ...deny, ...mfa }), ["Lifts a deny"]],
  [policy(deny), policy({ ...deny, Action: "s3:*" }), []],
  [policy(deny), { policy: null }, ["Lifts a deny"]],
])("%j to %j finds %j", (before, after, finds) => {
  expect(titlesIn(planFor({ type: "aws_thing", before, after }))).toEqual(finds);
});

const inStatement = (line: string) => `
      ~ policy = jsonencode(
          ~ {
              ~ Statement = [
                  ~ {
                      ${line}
                        # (3 unchanged attributes hidden)
                    },
                ]
            }
        )`;
const block = (sign: string, end = "") => `
      ${sign} settings {
          ${sign} deletion_protection = true
        }${end}`;

test.each([
  { body: inStatement('~ Principal = "arn:1" -> "*"'), finds: ["Allows any principal, unless the text hides a deny"] },
  {
    body: inStatement('~ Principal = "*" -> "arn:1"'),
    finds: ["Narrows a statement, and the text hides whether it denies"],
  },
  { body: inStatement('~ Effect = "Deny" -> "Allow"'), finds: ["Lifts a deny"] },
  { body: inStatement('~ Effect = "Allow" -> "Deny"'), finds: [] },
  { body: "      + force_destroy = true", finds: UNPROTECTED },
  { body: "      + skip_final_snapshot = true", finds: ["Turns off the final snapshot"] },
  { body: "      - deletion_protection = true -> null", finds: UNPROTECTED },
  { body: "      - block_public_acls = true -> null", finds: ["Opens to the public"] },
  { body: "      - force_destroy = true -> null", finds: [] },
  { body: "      ~ deletion_protection = true -> (known after apply)", finds: UNKNOWN },
  { body: block("-"), finds: UNPROTECTED },
  { body: block("-") + block("+"), finds: [] },
  { body: block("~", " -> (known after apply)").replace("~ deletion", "- deletion"), finds: UNKNOWN },
])("the text $body finds $finds", ({ body, finds }) => {
  expect(titlesIn(textUpdate(body, "aws_thing"))).toEqual(finds);
});

test("each resource of a statement is held against the old statements that name it", () => {
  const on = (Action: string, ...Resource: string[]) => ({ Effect: "Allow", Action, Resource });
  const document = (...Statement: object[]) => ({ policy: JSON.stringify({ Statement }) });
  const before = document(on("s3:*", "a", "b/*"), on("s3:Get", "c"));
  const found = (...resources: string[]) =>
    titlesIn(planFor({ type: "aws_thing", before, after: document(on("s3:*", ...resources)) }));
  expect(found("a", "b/x", "b/*")).toEqual([]);
  expect(found("a", "b/x", "c")).toEqual(["Adds a wildcard action"]);
  expect(found("a", "b")).toEqual(["Adds a wildcard action"]);
});
