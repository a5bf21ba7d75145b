import { expect, test } from "vitest";
import { z } from "zod";
import { authSchema } from "./auth";
import { notificationsSchema } from "./notifications";

const secret = z.string();
const faults = (schema: z.ZodType, input: unknown) =>
  schema
    .safeParse(input)
    .error?.issues.map(({ path, message }) => `${path.join(".")}: ${message}`)
    .join("\n") ?? "none";

const oidc = { issuer: "https://id.example.com", clientId: "a", clientSecret: "b" };
const github = { clientId: "a", clientSecret: "b", organizations: ["acme"] };

test.each([
  [{ github }, "none"],
  [{}, "give `oidc` or `github`"],
  [{ oidc, github }, "github: give `oidc` or `github`, not both"],
  [{ github: { ...github, organizations: [] } }, "github.organizations: name at least one"],
  [{ github: { ...github, organizations: ["acme/platform"] } }, "github.organizations.0: give the organization's name"],
])("auth with %j: %s", (providers, expected) => {
  expect(faults(authSchema(secret), { sessionSecret: "s".repeat(32), ...providers })).toContain(expected);
});

const slack = { name: "ops", type: "slack", url: "https://hooks.example.com/CANARY" };

test.each([
  [[slack], "none"],
  [[slack, slack], '1.name: "ops" is used twice'],
  [[{ ...slack, type: "webhook" }], "0.signingKey"],
  [[{ ...slack, url: "CANARY" }], "0.url: the secret must be an http or https address"],
  [[{ ...slack, url: "https://a:CANARY@hooks.example.com" }], "with no user or password"],
  [[{ ...slack, events: ["drifted"] }], '"drift"'],
  [[{ ...slack, match: { labels: { tier: 1 } } }], "put it in quotes"],
])("notifications %j: %s", (channels, expected) => {
  const said = faults(notificationsSchema(secret), channels);
  expect(said).toContain(expected);
  expect(said).not.toContain("CANARY");
});
