import { expect, test } from "vitest";
import { findingsIn } from "./findings";
import { attributesOf } from "./testing/plans";

const policy = (statement: object) => ({ policy: JSON.stringify({ Statement: [statement] }) });
const vault = (capabilities: string) => ({ policy: `path "sys/*" {\n  capabilities = [${capabilities}]\n}\n` });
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
])("$before to $after finds $finds", ({ before, after, finds }) => {
  const findings = findingsIn({ type: "aws_thing" }, attributesOf(before, after));
  expect(findings.map((finding) => finding.text)).toEqual(finds);
});
