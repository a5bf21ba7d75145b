import { expect, test } from "vitest";
import { patchOf } from "./preview";

const approve = (text: string) => text.replace(/(approvePlan"?: ?)""/, '$1"plan-main-1"');

test.each<[string, string, (before: string) => string]>([
  ["a variable below", 'spec:\n  approvePlan: ""\n  vars:\n    - name: password\n      value: hunter2\n', approve],
  ["a variable above", 'spec:\n  values:\n    password: "hunter2"\n  approvePlan: ""\n', approve],
  ["a block of text", 'spec:\n  backendConfig:\n    custom: |\n      token = "hunter2"\n  approvePlan: ""\n', approve],
  ["a list", 'spec:\n  tokens:\n    - hunter2\n  approvePlan: ""\n', approve],
  ["a comment", 'spec:\n  # was hunter2\n  approvePlan: "" # hunter2\n', approve],
  ["CRLF", 'spec:\r\n  approvePlan: ""\r\n  token: hunter2\r\n', approve],
  [
    "flow style",
    "spec: { vars: [{ name: a, value: hunter2 }, { name: b, value: 'x, hunter2: y' }], approvePlan: \"\" }\n",
    approve,
  ],
  ["JSON on one line", '{"spec":{"values":{"a":"hunter2","b":["u:hunter2@host"]},"approvePlan":""}}', approve],
  [
    "a last line with no end",
    "spec:\n  values:\n    token: a hunter2",
    (text) => `${text}\n  approvePlan: plan-main-1\n`,
  ],
  [
    "a line that gains a comma",
    '{\n  "token": "hunter2"\n}\n',
    (text) => text.replace('2"', '2",\n  "approvePlan": "plan-main-1"'),
  ],
])("the preview shows our value, and masks %s", (_, before, edit) => {
  const patch = patchOf([{ path: "app.yaml", before, after: edit(before) }]);
  expect(patch).toMatch(/^\+.*approvePlan.*plan-main-1/m);
  expect(patch).not.toContain("hunter2");
});

test("the preview keeps what says where the edit is", () => {
  const before =
    'kind: Terraform\nspec:\n  url: https://host/x\n  approvePlan: "" # {"$approvePlan": "prod/apps/app"}\n';
  expect(
    patchOf([{ path: "app.yaml", before, after: approve(before) }])
      .split("\n")
      .slice(-6),
  ).toEqual([
    " kind: Terraform",
    " spec:",
    "   url: …",
    '-  approvePlan: "" # {"$approvePlan": "prod/apps/app"}',
    '+  approvePlan: "plan-main-1" # {"$approvePlan": "prod/apps/app"}',
    "",
  ]);
});
