import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { getPlan } from "@/lib/api/operations/plans";
import { Client } from "./client";
import { connectionOf } from "./connection";
import { allStacks } from "./stacks";
import { readTarget } from "./target";

const ORIGIN = "https://countersign.example.com";
const ID = "0123456789abcdef0123456789abcdef";

describe("the connection", () => {
  const env = { COUNTERSIGN_URL: ORIGIN, COUNTERSIGN_TOKEN: "s3cret" };

  test.each(["https://a.example.com:8443", "http://localhost:3000", "http://127.0.0.1", "http://[::1]:3000"])(
    "may be to %s",
    (server) => expect(connectionOf({ server: `${server}/` }, env)).toEqual({ origin: server, token: "s3cret" }),
  );

  test.each([
    { server: "http://a.example.com", says: "plain HTTP" },
    { server: "http://127.0.0.1.example.com", says: "plain HTTP" },
    { server: "http://localhost.example.com", says: "plain HTTP" },
    { server: "https://user:s3cret@a.example.com", says: "no password" },
    { server: "https://a.example.com/api/v1", says: "no path" },
    { server: "localhost:3000", says: "https://HOST" },
    { server: "", says: "--server or COUNTERSIGN_URL" },
    { tokenFile: "s3cret", says: "can't be read (ENOENT)" },
    { token: "", says: "COUNTERSIGN_TOKEN is empty" },
    { token: "Bearer s3cret", says: "the token alone" },
  ])("is refused, and no secret repeated: $says", ({ says, token = "s3cret", ...options }) => {
    const connect = () => connectionOf(options, { ...env, COUNTERSIGN_TOKEN: token });
    expect(connect).toThrow(says);
    expect(connect).not.toThrow("s3cret");
  });

  test.each([
    { saved: "by a shell", bytes: Buffer.from("from-file\n") },
    { saved: "by Notepad", bytes: Buffer.from("\uFEFFfrom-file\r\n") },
    { saved: "by PowerShell", bytes: Buffer.from("\uFEFFfrom-file\r\n", "utf16le") },
  ])("takes the token from a file that was saved $saved", ({ bytes }) => {
    const folder = mkdtempSync(join(tmpdir(), "token-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    writeFileSync(join(folder, "token"), bytes);
    expect(connectionOf({ tokenFile: join(folder, "token") }, env).token).toBe("from-file");
  });
});

describe("a target", () => {
  test.each([
    { given: ID, is: { planId: ID } },
    { given: `https://elsewhere.example.com/plans/${ID}?q=a#a.b["c"]`, is: { planId: ID } },
    { given: "prod/team/app.v2", is: { cluster: "prod", namespace: "team", name: "app.v2" } },
    { given: "team/app", is: { namespace: "team", name: "app" } },
    { given: `${ORIGIN}/stacks/prod/team/app/`, is: { cluster: "prod", namespace: "team", name: "app" } },
  ])("$given is read", ({ given, is }) => expect(readTarget(given, ORIGIN)).toEqual(is));

  test.each([
    { given: "plan-main-b8e362c206", says: "Many plans share" },
    { given: "", says: "Give a plan id" },
    { given: "../../audit", says: "Give a plan id" },
    { given: `${ORIGIN}/plans/${ID}/compare/${ID}`, says: "neither" },
    { given: "https://elsewhere.example.com/stacks/prod/team/app", says: "the server is" },
  ])("$given is refused", ({ given, says }) => expect(() => readTarget(given, ORIGIN)).toThrow(says));

  test("is refused, or has only names that stay one step of a path", () => {
    const pieces = fc.constantFrom(
      "a",
      "/",
      ".",
      "..",
      "%2e",
      "%2F",
      "\n",
      ID,
      `${ORIGIN}/stacks/`,
      `${ORIGIN}/plans/`,
    );
    const property = fc.property(fc.array(pieces, { maxLength: 7 }), (parts) => {
      let names: string[] = [];
      try {
        names = Object.values(readTarget(parts.join(""), ORIGIN)).filter(Boolean);
      } catch (error) {
        expect(error).toMatchObject({ code: "refused" });
      }
      for (const step of names.map(encodeURIComponent))
        expect(new URL(`/x/${step}/y`, ORIGIN).pathname).toBe(`/x/${step}/y`);
    });
    fc.assert(property, { seed: 7, numRuns: 1000 });
  });
});

describe("against what is not quite Countersign", () => {
  async function clientOf(listener: RequestListener): Promise<Client> {
    const server = createServer(listener);
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close().closeAllConnections());
    return new Client({ origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, token: "s3cret" });
  }
  const read = (client: Client) => client.call(getPlan, { params: { id: ID } });

  test("no redirect is followed", async () => {
    const asked: unknown[] = [];
    const client = await clientOf((request, response) => {
      asked.push(request.url);
      response.writeHead(307, { location: "/moved" }).end();
    });
    await expect(read(client)).rejects.toThrow("follows no redirect");
    expect(asked).toEqual([`/api/v1/plans/${ID}`]);
  });

  test.each([
    { status: 502, body: "<h1>Bad gateway</h1>", says: "answered 502, and not as Countersign does" },
    { status: 200, body: "<h1>Sign in</h1>", says: "can't read" },
    { status: 200, body: "{}", says: "can't read" },
    { status: 409, body: '{"code":"newer","detail":"\\u001b[2J\\nFine"}', says: "\\u001b[2J\\u000aFine" },
  ])("$status with $body is refused", async ({ status, body, says }) => {
    const client = await clientOf((_, response) => response.writeHead(status).end(body));
    await expect(read(client)).rejects.toMatchObject({ code: "refused", message: expect.stringContaining(says) });
  });

  test("a list follows the cursors with its filters, and takes a phase that it doesn't know", async () => {
    const item = (name: number) => ({
      ...{
        cluster: "prod",
        namespace: "team",
        name: `app-${name}`,
        phase: "resting",
        state: "resting",
        mode: "manual",
        message: "",
      },
      ...{ reason: null, pendingPlan: null, lastApplied: null, lastAppliedAt: null, approval: null },
      ...{ live: true, guard: "unguarded", unapprovedApplies: 0, destroysOnDeletion: false },
    });
    const asked: unknown[] = [];
    const client = await clientOf((request, response) => {
      const n = asked.push(request.url);
      const page = { items: [item(n)], next: n < 3 ? `c${n}` : null, total: 3, namespaces: [], clusters: [] };
      response.end(JSON.stringify(page));
    });
    const { items, next } = await allStacks(client, { cluster: "prod" });
    expect([items.map(({ name }) => name), next]).toEqual([["app-1", "app-2", "app-3"], null]);
    expect(asked).toEqual(
      ["", "&cursor=c1", "&cursor=c2"].map((rest) => `/api/v1/stacks?cluster=prod&limit=1000${rest}`),
    );
  });
});
