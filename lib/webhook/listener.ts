import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer, type Server } from "node:https";
import { finished } from "node:stream/promises";
import { createSecureContext, type SecureContextOptions, type TLSSocket } from "node:tls";
import pLimit from "p-limit";
import type { Logger } from "pino";
import type { GuardConfig } from "@/lib/config/guard";
import { done, fail, messageOf, type Outcome, type ProblemCode } from "@/lib/outcome";
import { GUARD_PATH } from "@/lib/stack/guarding";
import { LARGE_PLAN_BYTES } from "@/lib/syntax/limits";
import { databaseProblem } from "@/lib/outage";
import { release } from "@/lib/release";
import { tally } from "@/lib/tally";
import { decodeText } from "@/lib/text";

/** What the webhook's `testExpression` and `errorMessageTemplate` read. */
export interface Reply {
  passed: boolean;
  message: string;
}

export interface Client {
  cluster: string;
  certificateExpiresAt: string;
}

export interface ListenerOptions extends Pick<GuardConfig, "listen" | "tls" | "maxBodyMiB"> {
  clusters: string[];
  answer(client: Client, body: Uint8Array): Promise<Outcome<Reply>>;
  log: Logger;
}

export interface Listener {
  /** Calls that are under way get `graceMs` to end. */
  stop(graceMs?: number): Promise<void>;
}

const STATUS: Partial<Record<ProblemCode, number>> = {
  invalid: 400,
  forbidden: 403,
  "not-found": 404,
  "too-large": 413,
  unavailable: 503,
};
/** Of small ones, for each cluster. A call waits its turn unread, so the bodies in memory are bounded too. */
const CALLS_AT_ONCE = 2;
/** Of all clusters together: one is sent while another is read. */
const LARGE_CALLS_AT_ONCE = 2;
const REQUEST_TIMEOUT_MS = 120_000;
const HANDSHAKE_TIMEOUT_MS = 10_000;
const DRAIN_MS = 3000;
const MIB = 1024 * 1024;

export function readTls({ cert, key, clientCa }: GuardConfig["tls"]): SecureContextOptions {
  const read = (file: string): string => decodeText(readFileSync(file));
  return { cert: read(cert), key: read(key), ca: read(clientCa) };
}

/** Throws on what Node would take without a word, and then fail every handshake with. */
export function checkedTls(files: SecureContextOptions): SecureContextOptions {
  for (const [setting, text] of [
    ["cert", files.cert],
    ["clientCa", files.ca],
  ]) {
    if (!String(text).includes("BEGIN CERTIFICATE")) throw new Error(`guard.tls.${setting} holds no PEM certificate`);
    new X509Certificate(String(text));
  }
  if (!files.key) throw new Error("guard.tls.key is empty");
  createSecureContext(files);
  return files;
}

/** The files are read for each connection, as the controller reads its own. A half-written renewal is passed over. */
function followRenewals(server: Server, first: SecureContextOptions, { tls, log }: ListenerOptions): void {
  let last = JSON.stringify(first);
  let lastFault = "";
  server.prependListener("connection", () => {
    try {
      const files = readTls(tls);
      if (JSON.stringify(files) === last) return;
      server.setSecureContext(checkedTls(files));
      [last, lastFault] = [JSON.stringify(files), ""];
      log.info("the guard took up its renewed certificates");
    } catch (error) {
      const cause = messageOf(error);
      if (cause !== lastFault) log.warn({ cause }, "the guard can't use the certificates on disk, and keeps the old");
      lastFault = cause;
    }
  });
}

/** The most that the body can need. The controller always gives its length. */
function roomFor({ headers }: IncomingMessage, maxMiB: number): number {
  const [max, length] = [maxMiB * MIB, headers["content-length"]];
  return length === undefined ? max : Number(length) > max ? 0 : Number(length);
}

/**
 * Reads into one buffer, so that the body is never in memory twice. Null if it doesn't fit. It is then read to its end
 * and dropped: a client that is still sending would miss the answer.
 */
async function readBody(request: IncomingMessage, room: number): Promise<Outcome<Uint8Array | null>> {
  const body = Buffer.alloc(room);
  let size = 0;
  request.on("data", (chunk: Buffer) => {
    if (size < room) chunk.copy(body, size);
    size += chunk.length;
    release(chunk);
  });
  try {
    await finished(request);
  } catch {
    return fail("invalid", "The call ended before its body did.");
  }
  return done(size <= room ? body.subarray(0, size) : null);
}

function send(response: ServerResponse, outcome: Outcome<Reply>): void {
  const reply = outcome.ok ? outcome.value : { passed: false, message: outcome.problem.detail };
  // Of any answer but a 200 the controller reports only the status line, so the cause goes there.
  const phrase = outcome.ok ? "OK" : reply.message.replace(/[^ -~]/g, "?").slice(0, 400);
  const status = outcome.ok ? 200 : (STATUS[outcome.problem.code] ?? 500);
  response.writeHead(status, phrase, { "content-type": "application/json", connection: "close" });
  response.end(JSON.stringify(reply));
}

/** Serves the webhook to clients whose certificate is from `clientCa` and has a cluster's name as its common name. */
export async function listen(options: ListenerOptions): Promise<Outcome<Listener>> {
  const { clusters, answer, maxBodyMiB, log } = options;
  const largeTurn = pLimit(LARGE_CALLS_AT_ONCE);
  // No cluster can take all the large turns from the others, and no small call waits for a large one.
  const share = LARGE_CALLS_AT_ONCE - Number(clusters.length > 1);
  const turns = new Map(clusters.map((cluster) => [cluster, { small: pLimit(CALLS_AT_ONCE), large: pLimit(share) }]));

  async function answerBody(client: Client, request: IncomingMessage, room: number): Promise<Outcome<Reply>> {
    const body = await readBody(request, room);
    if (!body.ok) return body;
    const detail = `The plan is past the guard's limit of ${maxBodyMiB} MiB. Split the stack, or leave it unguarded.`;
    return body.value ? answer(client, body.value) : fail("too-large", detail);
  }

  async function handle(request: IncomingMessage): Promise<Outcome<Reply>> {
    const certificate = (request.socket as TLSSocket).getPeerCertificate();
    const cluster = certificate.subject?.CN;
    const turn = typeof cluster === "string" && turns.get(cluster);
    if (!turn) {
      const detail = `The client certificate's common name, ${JSON.stringify(cluster ?? "")}, is not the name of a cluster in Countersign's configuration.`;
      return fail("forbidden", detail);
    }
    if (request.method !== "POST" || request.url?.split("?")[0] !== GUARD_PATH) {
      return fail("not-found", `The guard answers only POST ${GUARD_PATH}.`);
    }
    const client = { cluster, certificateExpiresAt: new Date(certificate.valid_to).toISOString() };
    const room = roomFor(request, maxBodyMiB);
    const take = (): Promise<Outcome<Reply>> => answerBody(client, request, room);
    let verdict: "error" | "passed" | "refused" = "error";
    try {
      // A body that is not kept needs no turn, however long it takes to arrive.
      const outcome = await (room === 0
        ? take()
        : room > LARGE_PLAN_BYTES
          ? turn.large(largeTurn, take)
          : turn.small(take));
      if (outcome.ok) verdict = outcome.value.passed ? "passed" : "refused";
      return outcome;
    } finally {
      tally({ kind: "guard-verdict", cluster, verdict });
    }
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const outcome = await handle(request).catch((error: unknown) => {
      log.error({ err: error }, "the guard failed on a call");
      const problem = databaseProblem(error);
      if (problem) return { ok: false as const, problem };
      return fail("internal", "The guard failed, so the plan did not pass. Countersign's log has the cause.");
    });
    if (!outcome.ok) log.warn({ cause: outcome.problem.detail }, "the guard turned a call away");
    if (!request.readableEnded && !request.destroyed) await readBody(request, 0);
    send(response, outcome);
  }

  let files: SecureContextOptions;
  try {
    files = checkedTls(readTls(options.tls));
  } catch (error) {
    return fail("invalid", `The guard can't use its certificates (${messageOf(error)}). See docs/guard.md.`);
  }
  const limits = { requestTimeout: REQUEST_TIMEOUT_MS, handshakeTimeout: HANDSHAKE_TIMEOUT_MS };
  const server = createServer(
    { ...files, ...limits, requestCert: true, rejectUnauthorized: true },
    (request, response) => void serve(request, response),
  );
  followRenewals(server, files, options);
  server.on("tlsClientError", (error: NodeJS.ErrnoException, socket) => {
    const cause = String(socket.authorizationError ?? error.code);
    // A TCP probe connects and leaves.
    if (cause !== "ECONNRESET") log.warn({ cause }, "a client of the guard failed its TLS handshake");
  });

  const { host, port } = options.listen;
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    const detail = `The guard can't listen on ${host}:${port} (${messageOf(error)}). Change guard.listen.`;
    return fail("invalid", detail, { reason: "guard-port" });
  }
  return done({
    async stop(graceMs = DRAIN_MS) {
      const closed = once(server.close(), "close", { signal: AbortSignal.timeout(graceMs) });
      await closed.catch(() => server.closeAllConnections());
    },
  });
}
