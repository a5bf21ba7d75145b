import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { buffer } from "node:stream/consumers";
import { release } from "@/lib/release";
import { causeOf } from "@/lib/net/fetch";
import { outsideRequest } from "@/lib/outside-request";
import type { Credentials } from "./credentials";

/** The only things that we may create: the API server answers them and stores nothing. */
const REVIEWS = {
  TokenReview: "authentication.k8s.io/v1",
  SubjectAccessReview: "authorization.k8s.io/v1",
  SelfSubjectAccessReview: "authorization.k8s.io/v1",
} as const;

const ANSWER_TIMEOUT_MS = 10_000;
const READ_TIMEOUT_MS = 60_000;

interface Call {
  path: string;
  accept?: string;
  body?: string;
  signal: AbortSignal;
}

export type Query = Record<string, string | number | undefined>;

/** The HTTP status of a failed call, or null if there was no answer. */
export function statusOf(error: unknown): number | null {
  return error instanceof Error && "status" in error && typeof error.status === "number" ? error.status : null;
}

export function apiError(status: number, message: string): Error {
  return Object.assign(new Error(`the API server answered ${status}: ${message}`), { status });
}

function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]]));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

export async function errorOf(response: IncomingMessage): Promise<Error> {
  const body = (await buffer(response)).toString();
  const message = /"message":\s*"((?:[^"\\]|\\.)*)"/.exec(body)?.[1]?.replaceAll('\\"', '"');
  return apiError(response.statusCode ?? 0, message ?? response.statusMessage ?? "");
}

/** All that we send to a cluster goes through here, and there is no way in it to write. */
export class KubeClient {
  constructor(
    private readonly credentials: Credentials,
    private readonly stopped: AbortSignal,
  ) {}

  async get(path: string, query: Query = {}): Promise<unknown> {
    return JSON.parse((await this.getBytes(path, query, "application/json")).bytes.toString());
  }

  async getBytes(path: string, query: Query, accept: string): Promise<{ bytes: Buffer; type: string }> {
    const signal = AbortSignal.timeout(READ_TIMEOUT_MS);
    const response = await this.send({ path: withQuery(path, query), accept, signal });
    // `buffer()` would hold a large answer three times over.
    const chunks = (await response.toArray()) as Buffer[];
    const bytes = Buffer.concat(chunks);
    chunks.forEach(release);
    return { bytes, type: response.headers["content-type"] ?? "" };
  }

  /** Resolves once the server has accepted the watch. */
  watch(path: string, query: Query, signal: AbortSignal): Promise<IncomingMessage> {
    return this.send({ path: withQuery(path, { ...query, watch: "true" }), signal });
  }

  /** Resolves once the server has begun to answer. The text goes on for as long as the server has more. */
  stream(path: string, query: Query, signal: AbortSignal): Promise<IncomingMessage> {
    return this.send({ path: withQuery(path, query), accept: "*/*", signal });
  }

  async review(kind: keyof typeof REVIEWS, spec: object): Promise<unknown> {
    const apiVersion = REVIEWS[kind];
    const response = await this.send({
      path: `/apis/${apiVersion}/${kind.toLowerCase()}s`,
      body: JSON.stringify({ apiVersion, kind, spec }),
      signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS),
    });
    return JSON.parse((await buffer(response)).toString());
  }

  private async send(call: Call): Promise<IncomingMessage> {
    let response = await this.attempt(call).catch((error: NodeJS.ErrnoException) => {
      // The server may have closed a kept connection just as we took it up again.
      if (error.code === "ECONNRESET") return this.attempt(call);
      throw error;
    });
    if (response.statusCode === 401) {
      response.resume();
      this.credentials.reload();
      response = await this.attempt(call);
    }
    if ((response.statusCode ?? 0) >= 300) throw await errorOf(response);
    return response;
  }

  private async attempt({ path, accept = "application/json", body, signal }: Call): Promise<IncomingMessage> {
    const { url, options } = await this.credentials.request(path);
    this.stopped.throwIfAborted();
    const headers = { ...options.headers, accept, "content-type": "application/json", "user-agent": "countersign" };
    const method = body === undefined ? "GET" : "POST";
    const protocol = url.protocol === "http:" ? http : https;
    const request = outsideRequest(() => protocol.request(url, { ...options, method, headers, signal }));
    const stop = (): void => void request.destroy(new Error("Countersign is stopping"));
    const timer = setTimeout(() => request.destroy(new Error("the API server did not answer")), ANSWER_TIMEOUT_MS);
    this.stopped.addEventListener("abort", stop);
    request.on("close", () => this.stopped.removeEventListener("abort", stop));
    try {
      return await new Promise((resolve, reject) => request.on("response", resolve).on("error", reject).end(body));
    } catch (error) {
      // A host with several addresses fails with no message at all.
      throw error instanceof AggregateError ? Object.assign(error, { message: causeOf(error) }) : error;
    } finally {
      clearTimeout(timer);
    }
  }
}
