import { encode } from "next-auth/jwt";
import { pino } from "pino";
import { expect, test } from "vitest";
import { Gate } from "./gate";
import { Sso } from "./sso";

const ORIGIN = "https://countersign.example.com";
const secret = "s".repeat(32);
const oidc = { name: "SSO", issuer: "https://id.example.com", clientId: "a", clientSecret: "b", scopes: [] };
const auth = {
  sessionSecret: secret,
  sessionHours: 1,
  oidc: { ...oidc, usernameClaim: "email", groupsClaim: "groups" },
};
const log = pino({ level: "silent" });
const gate = new Gate(new Sso(ORIGIN, auth, log), ORIGIN, undefined, log);
const user = { username: "approver", groups: [], name: "Approver", email: null, via: { kind: "sso" as const } };

const NAME = "__Host-countersign.session";
const session = (key = secret, endsAt = Date.now() + 600_000) => encode({ secret: key, token: { user, endsAt } });

async function verdict(method, headers) {
  const admitted = await gate.admit(method, new Headers({ cookie: `${NAME}=${await session()}`, ...headers }));
  return admitted.ok ? admitted.value.username : admitted.problem.code;
}

const json = { "content-type": "application/json" };
test.each([
  ["POST", { ...json, origin: ORIGIN, "sec-fetch-site": "same-origin" }, "approver"],
  ["POST", { "content-type": "application/json; charset=utf-8" }, "approver"],
  ["GET", { "sec-fetch-site": "cross-site" }, "approver"],
  ["POST", { ...json, origin: "https://other.example.com" }, "forbidden"],
  ["DELETE", { ...json, origin: "null" }, "forbidden"],
  ["POST", { ...json, "sec-fetch-site": "same-site" }, "forbidden"],
  ["POST", { "content-type": "text/plain; application/json" }, "forbidden"],
  ["POST", {}, "forbidden"],
  ["GET", { cookie: "" }, "unauthenticated"],
  ["GET", { authorization: "Bearer abc" }, "unauthenticated"],
])("%s with %o gives %s", async (method, headers, expected) => {
  expect(await verdict(method, headers)).toBe(expected);
});

test("a session that has ended, or that another key made, is no session", async () => {
  expect(await verdict("GET", { cookie: `${NAME}=${await session(secret, Date.now() - 1)}` })).toBe("unauthenticated");
  expect(await verdict("GET", { cookie: `${NAME}=${await session("x".repeat(32))}` })).toBe("unauthenticated");
});

test("a session that is split over cookies is read", async () => {
  const token = await session();
  expect(await verdict("GET", { cookie: `${NAME}.1=${token.slice(50)}; ${NAME}.0=${token.slice(0, 50)}` })).toBe(
    "approver",
  );
});
