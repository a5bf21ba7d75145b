import { expect, test } from "vitest";
import { webhookPost } from "./webhook";

const message = {
  id: "id-1",
  kind: "drift" as const,
  at: "2026-01-01T10:00:00Z",
  stack: { cluster: "prod", namespace: "apps", name: "web" },
  url: "https://countersign.example.com/stacks/prod/apps/web",
  detail: "naïve",
};

// The signature was computed with Python's hmac.
test.each(["k".repeat(32), `whsec_${btoa("k".repeat(32))}`])(
  "the id, the time and the body are signed with %s",
  (key) => {
    expect(webhookPost(message, key, Date.parse("2026-01-01T10:01:00Z")).headers).toEqual({
      "webhook-id": "id-1",
      "webhook-timestamp": "1767261660",
      "webhook-signature": "v1,o3cQ5NLtZLaDDEfEvwZLNyWUZzPjKOlRo++XUv5cumU=",
    });
  },
);
