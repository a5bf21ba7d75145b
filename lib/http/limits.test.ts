import { once } from "node:events";
import { Agent, type IncomingMessage, request, type RequestOptions } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { text } from "node:stream/consumers";
import { pino } from "pino";
import { describe, expect, onTestFinished, test } from "vitest";
import { type Limits, limitsSchema } from "@/lib/config/limits";
import { done, fail } from "@/lib/outcome";
import { explained } from "@/lib/outage";
import type { Services } from "@/lib/server/services";
import { requestListener } from "./handler";
import { createHttpServer } from "./http-server";

/** The real server and handler. The gate takes tokens that start with `good`, and the app answers once it has the body. */
async function start(given: Partial<Limits> = {}) {
  const limits = limitsSchema.parse(given);
  const seen = { reviewed: new Set<string>(), served: 0, fault: null as unknown };
  async function admit(_: string, headers: Headers) {
    if (seen.fault) throw seen.fault;
    const token = headers.get("authorization")?.slice("Bearer ".length);
    if (token) seen.reviewed.add(token);
    return token?.startsWith("good")
      ? done({ username: token, via: { kind: "token" } })
      : fail("unauthenticated", "No.");
  }
  const services = {
    ...{ limits, url: "https://countersign.example.com", log: pino({ enabled: false }), whyNotReady: () => null },
    gate: { admit, signIn: { kind: "sso" } },
    events: { open: (_user, response) => response.writeHead(200).flushHeaders(), renders: { answer: () => false } },
  } as unknown as Services;
  const server = createHttpServer(
    limits,
    requestListener(services, async (incoming, response) => {
      await text(incoming);
      seen.served++;
      if (incoming.url?.includes("xport")) response.writeHead(200).flushHeaders();
      else response.end("{}");
    }),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;

  type Sent = RequestOptions & { token?: string; from?: string };
  async function open(path: string, { token, from, ...options }: Sent = {}): Promise<IncomingMessage> {
    const headers = { ...(token && { authorization: `Bearer ${token}` }), ...(from && { "x-forwarded-for": from }) };
    const [response] = await once(request({ host: "127.0.0.1", port, path, headers, ...options }).end(), "response");
    return response.on("error", () => undefined);
  }
  async function send(path: string, options?: Sent) {
    const response = await open(path, options);
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  }
  async function statuses(count: number, path: string, options: (n: number) => Sent) {
    const all: (number | undefined)[] = [];
    for (let n = 0; n < count; n++) all.push((await send(path, options(n))).status);
    return all;
  }
  /** Writes these lines and no more, and gives the first answer. */
  async function raw(...lines: string[]): Promise<string> {
    const socket = connect(port, "127.0.0.1");
    socket.write(lines.join("\r\n"));
    const [answer] = await once(socket, "data");
    socket.destroy();
    return String(answer);
  }
  return { seen, open, send, statuses, raw };
}

const post = (path: string) => [`POST ${path} HTTP/1.1`, "Host: x", "Authorization: Bearer good"];

describe("sizes", () => {
  test.each(["/api/v1/approvals", "/api/auth/signin/oidc", "/stacks"])(
    "a body that is announced as too large for %s is refused before it is sent",
    async (path) => {
      const { raw, seen } = await start();
      for (const asks of [[], ["Expect: 100-continue"]]) {
        const answer = await raw(...post(path), ...asks, "Content-Length: 262145", "", "");
        expect(answer).toMatch(/^HTTP\/1.1 413 [^]*The body is over 256 KiB/);
      }
      expect(seen).toMatchObject({ served: 0, reviewed: new Set() });
    },
  );

  test("a body of just the limit is taken", async () => {
    const { raw } = await start({ bodyKiB: 1 });
    expect(await raw(...post("/api/v1/approvals"), "Content-Length: 1024", "", "x".repeat(1024))).toMatch(/^\S+ 200/);
    const asking = [...post("/api/v1/approvals"), "Expect: 100-continue", "Content-Length: 1024", "", ""];
    expect(await raw(...asking)).toMatch(/^\S+ 100/);
  });

  test("a sign-in route takes no body of unknown size", async () => {
    const { raw } = await start();
    expect(await raw(...post("/api/auth/signout"), "Transfer-Encoding: chunked", "", "")).toMatch(/^\S+ 411/);
  });

  test("large headers get a problem document", async () => {
    const { send } = await start();
    expect((await send("/healthz", { headers: { cookie: "x".repeat(60_000) } })).status).toBe(200);
    const { status, body } = await send("/healthz", { headers: { cookie: "x".repeat(200_000) } });
    expect([status, JSON.parse(body)]).toMatchObject([431, { status: 431, reason: "headers-too-large" }]);
  });

  test("headers or a body that stop coming get 408, and an open stream goes on", async () => {
    const { raw, open, seen } = await start({ requestSeconds: 1 });
    const stream = await open("/api/v1/events", { token: "good" });
    const head = post("/api/v1/approvals");
    for (const answer of await Promise.all([raw(...head), raw(...head, "Content-Length: 10", "", "{")]))
      expect(answer).toMatch(/^\S+ 408 [^]*limits.requestSeconds/);
    expect([seen.served, stream.destroyed]).toEqual([0, false]);
  });
});

describe("rates", () => {
  test("one user's writes stop neither their reads nor another's writes", async () => {
    const { send, statuses } = await start({ writesPerMinute: 2 });
    const write = { method: "POST", token: "good-1" };
    expect(await statuses(3, "/api/v1/approvals", () => write)).toEqual([200, 200, 429]);
    const { headers, body } = await send("/api/v1/approvals", write);
    expect(JSON.parse(body)).toMatchObject({
      reason: "too-many-writes",
      retryAfterSeconds: Number(headers["retry-after"]),
    });
    expect((await send("/api/v1/stacks", { token: "good-1" })).status).toBe(200);
    expect((await send("/api/v1/approvals", { ...write, token: "good-2" })).status).toBe(200);
  });

  test("reads are limited when that is asked for, probes never, and a browser gets a page", async () => {
    const { send, statuses } = await start({ readsPerMinute: 1 });
    expect(await statuses(2, "/stacks", () => ({ token: "good" }))).toEqual([200, 429]);
    for (const probe of ["/healthz", "/readyz"]) expect((await send(probe, { token: "good" })).status).toBe(200);
    const page = await send("/", { headers: { authorization: "Bearer good", "sec-fetch-dest": "document" } });
    expect(page.body).toMatch(/<p>You have sent more requests than the limit of 1 a minute\. Try again in \d+ s/);
  });

  test.each([
    { path: "/api/v1/events", limits: { streamsPerUser: 2 } },
    { path: "/api/v1/audit/export", limits: { exportsPerUser: 2 } },
    { path: "/api/v1/audit/%65xport", limits: { exportsPerUser: 2 } },
  ])("$path has places for each user, which come back", async ({ path, limits }) => {
    const { open } = await start(limits);
    const status = async (token: string) => (await open(path, { token })).statusCode;
    const first = await open(path, { token: "good-1" });
    expect([await status("good-1"), await status("good-1"), await status("good-2")]).toEqual([200, 429, 200]);
    first.destroy();
    await expect.poll(() => status("good-1"), { timeout: 20_000 }).toBe(200);
  });

  test("behind a proxy, one caller's sign-ins stop only their own, whatever address they claim", async () => {
    const { send, statuses } = await start({ signInsPerMinute: 2 });
    const path = "/api/auth/callback/oidc";
    expect(await statuses(3, path, (n) => ({ from: `192.0.2.${n}, 198.51.100.1` }))).toEqual([200, 200, 429]);
    expect((await send(path, { from: "192.0.2.1" })).status).toBe(200);
    expect((await send("/signin", { from: "198.51.100.1" })).status).toBe(200);
  });

  test("bad tokens stop costing reviews, and lock out no other caller and no known token", async () => {
    const { send, statuses, seen } = await start({ failedTokensPerMinute: 2 });
    const [path, from] = ["/api/v1/stacks", "198.51.100.1"];
    expect(await statuses(3, path, (n) => ({ token: `good-${n}`, from }))).toEqual([200, 200, 200]);
    expect(await statuses(3, path, () => ({ token: "expired", from }))).toEqual([401, 401, 401]);
    expect(await statuses(3, path, (n) => ({ token: `bad-${n}`, from }))).toEqual([401, 429, 429]);
    for (const page of ["/signin", "/stacks"]) expect((await send(page, { token: "bad-9", from })).status).toBe(429);
    expect([...seen.reviewed].filter((token) => !token.startsWith("good"))).toEqual(["expired", "bad-0"]);

    expect((await send(path, { token: "good-0", from })).status).toBe(200);
    expect((await send(path, { token: "good-new", from: "198.51.100.2" })).status).toBe(200);
    expect((await send("/readyz", { token: "bad-9", from })).status).toBe(200);
  });

  test.each([
    { proxies: 1, another: 200 },
    { proxies: 0, another: 429 },
  ])(
    "with no address passed on and proxies: $proxies, another connection gets $another",
    async ({ proxies, another }) => {
      const { send, statuses } = await start({ failedTokensPerMinute: 1, proxies });
      const agent = new Agent({ keepAlive: true, maxSockets: 1 });
      expect(await statuses(2, "/api/v1/stacks", (n) => ({ token: `bad-${n}`, agent }))).toEqual([401, 429]);
      expect((await send("/api/v1/stacks", { token: "good", agent: false })).status).toBe(another);
    },
  );

  test("the defaults let 50 readers, a person's ten tabs and a script's 200 approvals through one address", async () => {
    const { open, send } = await start();
    const from = "198.51.100.1";
    const times = <T>(count: number, call: (n: number) => Promise<T>) =>
      Array.from({ length: count }, (_, n) => call(n));
    const streams = await Promise.all(
      times(60, (n) => open("/api/v1/events", { token: `good-${Math.min(n, 50)}`, from })),
    );
    const answers = await Promise.all([
      ...times(100, () => send("/api/auth/callback/oidc", { from })),
      ...times(200, () => send("/api/v1/approvals", { method: "POST", token: "good-script", from })),
    ]);
    expect(new Set([...streams.map((one) => one.statusCode), ...answers.map((one) => one.status)])).toEqual(
      new Set([200]),
    );
  });
});

test("a database that is away is a 503, and another fault a 500 that names its request and not its cause", async () => {
  const { send, seen } = await start();
  seen.fault = explained(Object.assign(new Error("database or disk is full"), { code: "SQLITE_FULL" }));
  const full = await send("/api/v1/stacks");
  expect([full.status, full.headers["retry-after"], JSON.parse(full.body).reason]).toEqual([503, "5", "database-full"]);
  seen.fault = new Error("a secret cause");
  const { status, body } = await send("/api/v1/stacks", { headers: { "x-request-id": "request-1" } });
  expect([status, JSON.parse(body).requestId, body.includes("secret")]).toEqual([500, "request-1", false]);
});
