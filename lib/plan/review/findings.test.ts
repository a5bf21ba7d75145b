import { expect, test } from "vitest";
import { read, textUpdate } from "@/lib/plan/testing/plans";
import { findingsIn } from "./findings";
import { attributesOf } from "./testing/plans";

const policy = (statement: object) => ({ policy: JSON.stringify({ Statement: [statement] }) });
const vault = (capabilities: string) => ({ policy: `path "sys/*" {\n  capabilities = [${capabilities}]\n}\n` });
const allow = { Effect: "Allow", Action: "s3:Get" };
const deny = { Effect: "Deny", Action: "s3:Get" };
const mfa = { Condition: { Bool: { mfa: "true" } } };
const UNPROTECTED = ["Turns off deletion protection"];
const anywhere = { cidr_blocks: ["0.0.0.0/0"] };

test.each([
  { before: { publicly_accessible: false }, after: { publicly_accessible: true }, finds: ["Open to the public"] },
  { before: null, after: { member: "allUsers" }, finds: ["Open to the public"] },
  { before: { publicly_accessible: true }, after: { publicly_accessible: false }, finds: [] },
  { before: { publicly_accessible: true, size: 1 }, after: { publicly_accessible: true, size: 2 }, finds: [] },
  { before: null, after: { tags: { visibility: "public" } }, finds: [] },
  { before: null, after: { ingress: [anywhere] }, finds: ["Has a rule for any address"] },
  { before: null, after: { egress: [anywhere] }, finds: [] },
  { before: null, after: { type: "egress", ...anywhere }, finds: [] },
  {
    before: { deletion_protection: true },
    after: { deletion_protection: false },
    finds: ["Turns off deletion protection"],
  },
  { before: null, after: { deletion_protection: false }, finds: [] },
  { before: vault('"read"'), after: vault('"read", "sudo"'), finds: ["Adds sudo"] },
  { before: vault('"deny"'), after: vault('"read"'), finds: ["Lifts a deny"] },
  { before: null, after: policy({ Effect: "Allow", Action: "s3:*" }), finds: ["Adds a wildcard action"] },
  { before: null, after: policy({ Effect: "Deny", Action: "s3:*" }), finds: [] },
  {
    before: null,
    after: policy({ Effect: "Allow", Principal: "*", Action: "s3:GetObject" }),
    finds: ["Allows any principal"],
  },
  { before: null, after: policy({ ...allow, Principal: { AWS: ["arn:1", "*"] } }), finds: ["Allows any principal"] },
  { before: null, after: policy({ ...allow, NotPrincipal: { AWS: "arn:1" } }), finds: ["Allows any principal"] },
  {
    before: policy({ ...allow, Principal: "*", ...mfa }),
    after: policy({ ...allow, Principal: "*" }),
    finds: ["Allows any principal"],
  },
  { before: policy({ ...allow, Principal: "*" }), after: policy({ ...allow, Principal: "*", ...mfa }), finds: [] },
  { before: null, after: policy({ Effect: "Allow", NotAction: "iam:*" }), finds: ["Adds a wildcard action"] },
  {
    before: policy({ Effect: "Allow", NotAction: ["a:*", "b:*"] }),
    after: policy({ Effect: "Allow", NotAction: ["a:*"] }),
    finds: ["Adds a wildcard action"],
  },
  {
    before: policy({ Effect: "Allow", NotAction: ["a:*"] }),
    after: policy({ Effect: "Allow", NotAction: ["a:*", "b:*"] }),
    finds: [],
  },
  { before: policy(deny), after: policy({ ...deny, ...mfa }), finds: ["Lifts a deny"] },
  { before: policy(deny), after: policy({ ...deny, Action: "s3:*" }), finds: [] },
  { before: policy(deny), after: { policy: null }, finds: ["Lifts a deny"] },
  { before: { force_destroy: null }, after: { force_destroy: true }, finds: UNPROTECTED },
  { before: null, after: { force_destroy: true }, finds: [] },
  { before: { deletion_protection: true }, after: { deletion_protection: null }, finds: UNPROTECTED },
  { before: { deletion_protection: null }, after: { deletion_protection: false }, finds: [] },
])("$before to $after finds $finds", ({ before, after, finds }) => {
  const findings = findingsIn({ type: "aws_thing", action: before ? "update" : "create" }, attributesOf(before, after));
  expect(findings.map((finding) => finding.text)).toEqual(finds);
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
  { body: inStatement('~ Principal = "arn:1" -> "*"'), finds: ["May allow any principal"] },
  { body: inStatement('~ Principal = "*" -> "arn:1"'), finds: [] },
  { body: inStatement('~ Effect = "Deny" -> "Allow"'), finds: ["Lifts a deny"] },
  { body: inStatement('~ Effect = "Allow" -> "Deny"'), finds: [] },
  { body: "      + force_destroy = true", finds: UNPROTECTED },
  { body: "      + skip_final_snapshot = true", finds: ["Turns off the final snapshot"] },
  { body: "      - deletion_protection = true -> null", finds: UNPROTECTED },
  { body: "      - block_public_acls = true -> null", finds: ["Open to the public"] },
  { body: "      - force_destroy = true -> null", finds: [] },
  { body: "      ~ deletion_protection = true -> (known after apply)", finds: [] },
  { body: block("-"), finds: UNPROTECTED },
  { body: block("-") + block("+"), finds: [] },
  { body: block("~", " -> (known after apply)").replace("~ deletion", "- deletion"), finds: [] },
])("the text $body finds $finds", ({ body, finds }) => {
  const attributes = read(textUpdate(body)).plan.changes[0]?.attributes ?? [];
  expect(JSON.stringify(attributes)).not.toContain("unparsed");
  expect(findingsIn({ type: "aws_thing", action: "update" }, attributes).map(({ text }) => text)).toEqual(finds);
});
