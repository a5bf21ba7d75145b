import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { request } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import pino from "pino";
import { expect, onTestFinished, test } from "vitest";
import { type Identity, newAuthority } from "@/demo/guard/certificates";
import { freePort, loopback } from "@/demo/listen";
import { valueOf } from "@/lib/db/testing/databases";
import { temporaryFolder } from "@/lib/git/testing/origin";
import { done } from "@/lib/outcome";
import { GUARD_PATH } from "@/lib/stack/guarding";
import { listen, type ListenerOptions } from "./listener";

const HOST = "guard.test";

async function start(more: Partial<ListenerOptions> = {}) {
  const dir = temporaryFolder();
  const authority = await newAuthority("Guard");
  await authority.issue(dir, { commonName: HOST, host: HOST });
  const logged: string[] = [];
  const options: ListenerOptions = {
    listen: { host: loopback, port: await freePort() },
    tls: { cert: join(dir, "tls.crt"), key: join(dir, "tls.key"), clientCa: join(dir, "ca.crt") },
    maxBodyMiB: 1,
    clusters: ["prod", "staging"],
    answer: async ({ cluster }, body) => done({ passed: true, message: `${cluster} sent ${body.length}` }),
    log: pino({}, { write: (line) => void logged.push(line) }),
    ...more,
  };
  const listener = valueOf(await listen(options));
  onTestFinished(() => listener.stop());

  const trusted = { ca: readFileSync(join(dir, "ca.crt")) };
  async function client(identity: Identity, issuer = authority) {
    const folder = temporaryFolder();
    await issuer.issue(folder, identity);
    return { cert: readFileSync(join(folder, "tls.crt")), key: readFileSync(join(folder, "tls.key")) };
  }
  async function call(tls: object, body = "{}") {
    const target = { ...options.listen, servername: HOST, path: GUARD_PATH, method: "POST", agent: false };
    const sent = request({ ...target, ...trusted, ...tls });
    // In pieces, with no length given beforehand.
    sent.write(body);
    const [response] = (await once(sent.end(), "response")) as [IncomingMessage];
    return { status: response.statusCode, phrase: response.statusMessage, ...JSON.parse(await text(response)) };
  }
  return { dir, options, client, call, logged, prod: await client({ commonName: "prod" }) };
}

test("the cluster is the one that the client's certificate names", async () => {
  const { client, call, prod } = await start();
  expect(await call(prod)).toMatchObject({ status: 200, passed: true, message: "prod sent 2" });
  expect((await call(await client({ commonName: "staging" }))).message).toBe("staging sent 2");
  expect(await call(await client({ commonName: "production" }))).toMatchObject({
    status: 403,
    passed: false,
    phrase: expect.stringContaining('"production", is not the name of a cluster'),
  });
  expect((await call({ ...prod, path: "/" })).status).toBe(404);
});

test("no call gets through with no certificate, another authority's, an expired one or a server's", async () => {
  const { client, call, logged } = await start();
  const strangers = [
    {},
    await client({ commonName: "prod" }, await newAuthority("Guard")),
    await client({ commonName: "prod", days: -1 }),
    await client({ commonName: "prod", host: HOST }),
  ];
  for (const tls of strangers) await expect(call(tls)).rejects.toThrow();
  await expect.poll(() => logged.join(), { timeout: 20_000 }).toContain("CERT_HAS_EXPIRED");
});

test("a body is taken up to the limit, and past it the status line says why not", async () => {
  const { call, prod } = await start();
  expect((await call(prod, "x".repeat(2 ** 20))).status).toBe(200);
  for (const size of [2 ** 20 + 1, 2 ** 23]) {
    expect(await call(prod, "x".repeat(size))).toMatchObject({ status: 413, phrase: expect.stringContaining("1 MiB") });
  }
});

test("a body of a stated length is refused past the limit too", async () => {
  const { call, prod } = await start();
  const stated = (size: number) => call({ ...prod, headers: { "content-length": size } }, "x".repeat(size));
  expect([(await stated(2 ** 20)).message, (await stated(2 ** 20 + 1)).status]).toEqual([`prod sent ${2 ** 20}`, 413]);
});

test("two large bodies are held at a time, from whichever clusters, and a small one passes them", async () => {
  const held: (() => void)[] = [];
  let letGo = false;
  const { call, client, prod } = await start({
    maxBodyMiB: 8,
    async answer(_, body) {
      if (body.length > 2 && !letGo) await new Promise<void>((resolve) => held.push(resolve));
      return done({ passed: true, message: String(held.length) });
    },
  });
  const staging = await client({ commonName: "staging" });
  // With no stated length, a body counts as the largest.
  const large = [prod, prod, staging].map((tls) => call(tls, "xxx"));
  await expect.poll(() => held.length, { timeout: 20_000 }).toBe(2);
  expect((await call({ ...staging, headers: { "content-length": 2 } })).message).toBe("2");
  letGo = true;
  for (const resolve of held) resolve();
  expect((await Promise.all(large)).map(({ message }) => message)).toEqual(["2", "2", "2"]);
});

test("one cluster's large calls hold up neither its small ones nor another cluster", async () => {
  let letGo = (): void => {};
  const isLetGo = new Promise<void>((resolve) => (letGo = resolve));
  let held = 0;
  const { call, client, prod } = await start({
    maxBodyMiB: 8,
    async answer({ cluster }, body) {
      if (cluster === "prod" && body.length > 2 && ++held) await isLetGo;
      return done({ passed: true, message: cluster });
    },
  });
  const staging = await client({ commonName: "staging" });
  const large = [prod, prod, prod].map((tls) => call(tls, "xxx"));
  await expect.poll(() => held, { timeout: 20_000 }).toBeGreaterThan(0);
  expect((await call(staging, "xxx")).message).toBe("staging");
  expect((await call({ ...prod, headers: { "content-length": 2 } })).message).toBe("prod");
  letGo();
  expect((await Promise.all(large)).map(({ status }) => status)).toEqual([200, 200, 200]);
});

test("a fault of ours passes no plan", async () => {
  const { call, prod } = await start({ answer: () => Promise.reject(new Error("The disk is full")) });
  expect(await call(prod)).toMatchObject({ status: 500, passed: false });
});

test("renewed certificates serve the next connection, and half-written ones don't", async () => {
  const { dir, client, call, prod, logged } = await start();
  writeFileSync(join(dir, "tls.key"), prod.key);
  expect((await call(prod)).status).toBe(200);
  expect(logged.join()).toContain("keeps the old");

  const next = await newAuthority("Next");
  await next.issue(dir, { commonName: HOST, host: HOST });
  const ca = readFileSync(join(dir, "ca.crt"));
  expect((await call({ ...(await client({ commonName: "prod" }, next)), ca })).status).toBe(200);
  await expect(call({ ...prod, ca })).rejects.toThrow();
});

test("a start that can't work says what to fix", async () => {
  const { options, dir } = await start();
  const problem = async (tls: object) => {
    const started = await listen({ ...options, tls: { ...options.tls, ...tls } });
    return started.ok ? "" : started.problem.detail;
  };
  expect(await problem({})).toContain("Change guard.listen");
  expect(await problem({ cert: join(dir, "absent.crt") })).toContain("absent.crt");
  expect(await problem({ clientCa: options.tls.key })).toContain("guard.tls.clientCa holds no PEM certificate");
});
