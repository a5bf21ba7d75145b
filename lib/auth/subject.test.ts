import { expect, test } from "vitest";
import { userFromClaims } from "./claims";
import { ownerOfToken, subjectOf } from "./subject";

const cluster = (usernamePrefix = "", groupsPrefix = "") => ({
  name: "prod",
  usernamePrefix,
  groupsPrefix,
  readSecrets: false,
});
const user = (via, username, groups) => ({ via, username, groups, name: username, email: null });
const ALL = "system:authenticated";

test.each([
  {
    who: "someone from SSO gets the cluster's prefixes",
    user: user({ kind: "sso" }, "approver@example.com", ["ops"]),
    cluster: cluster("oidc:", "team:"),
    subject: { user: "oidc:approver@example.com", groups: ["team:ops", ALL] },
  },
  {
    who: "an identity provider can't claim a name of the cluster's own",
    user: user({ kind: "sso" }, "system:admin", ["system:masters"]),
    cluster: cluster(),
    subject: { user: "sso:system:admin", groups: ["sso:system:masters", ALL] },
  },
  {
    who: "a token's owner is as their own cluster named them",
    user: user({ kind: "token", cluster: "prod" }, "system:serviceaccount:ci:bot", ["system:serviceaccounts", ALL]),
    cluster: cluster("oidc:"),
    subject: { user: "system:serviceaccount:ci:bot", groups: ["system:serviceaccounts", ALL] },
  },
  {
    who: "a service account is not its namesake in another cluster",
    user: user({ kind: "token", cluster: "hub" }, "system:serviceaccount:ci:bot", [
      "kubeadm:cluster-admins",
      "ops",
      ALL,
    ]),
    cluster: cluster(),
    subject: { user: "hub:system:serviceaccount:ci:bot", groups: ["hub:kubeadm:cluster-admins", "ops", ALL] },
  },
  {
    who: "what one cluster's authorizer goes by is not shown to another's",
    user: user({ kind: "token", cluster: "hub", subject: { user: "a", groups: [], uid: "1", extra: { oid: ["2"] } } }),
    cluster: cluster(),
    subject: { user: "a", groups: [ALL] },
  },
  {
    who: "the local user is the kubeconfig's",
    user: user({ kind: "local" }, "me", []),
    cluster: cluster(),
    subject: null,
  },
])("$who", ({ user, cluster, subject }) => {
  expect(subjectOf(user, cluster)).toEqual(subject);
});

const naming = (usernameClaim = "email") => ({
  issuer: "https://id.example.com",
  usernameClaim,
  groupsClaim: "groups",
});

test.each([
  ["email", "", "a@example.com"],
  ["sub", "", "https://id.example.com#a"],
  ["sub", "-", "a"],
  ["email", "-", "a@example.com"],
  ["sub", "oidc:", "oidc:a"],
])("the claim %s under the prefix %j is %s, as with --oidc-username-prefix", (claim, prefix, expected) => {
  const person = userFromClaims({ sub: "a", email: "a@example.com" }, naming(claim)) as any;
  expect(subjectOf(person, cluster(prefix))?.user).toBe(expected);
});

test("a person has one name, by token or by sign-in, and RBAC still gets the cluster's", () => {
  const subject = { user: "oidc:approver@example.com", groups: ["team:ops", ALL] };
  const owner = ownerOfToken(subject, cluster("oidc:", "team:"), "");
  expect(owner).toMatchObject({
    username: "approver@example.com",
    email: "approver@example.com",
    groups: ["ops", ALL],
  });
  expect(subjectOf(owner, cluster("oidc:", "team:"))).toEqual(subject);
  expect(subjectOf(owner, { ...cluster(), name: "other" })).toEqual(subject);
});

const email = "viewer@example.com";
test.each([
  [
    { email, name: "Viewer", groups: ["a", "b"] },
    { username: email, name: "Viewer", email, groups: ["a", "b"] },
  ],
  [
    { email, groups: "a" },
    { name: email, groups: ["a"] },
  ],
  [{ email }, { groups: [] }],
])("the claims %o give a user", (claims, expected) => {
  expect(userFromClaims(claims, naming())).toMatchObject(expected);
});

test.each([
  [{ sub: "1" }, "NoUsername"],
  [{ email, email_verified: false }, "EmailNotVerified"],
  [{ email, _claim_names: { groups: "src1" } }, "GroupsOverflow"],
])("the claims %o are refused as %s", (claims, fault) => {
  expect(userFromClaims(claims, naming())).toBe(fault);
});
