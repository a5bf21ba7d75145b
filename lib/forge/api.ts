import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { z } from "zod";
import { HOST_FAULT } from "@/lib/git/error";
import { hideCredentials } from "@/lib/mask/credentials";
import { causeOf, fetch } from "@/lib/net/fetch";
import { Pause, pauseAskedFor } from "@/lib/net/retry-after";
import { jsonIn } from "@/lib/syntax/data";
import { escapeUnits } from "@/lib/syntax/quoted";
import { forgeError, throwIfPaused, type ForgeError } from "./error";

export interface TokenSource {
  current(): Promise<string>;
  /** Only a token that expires can be renewed. */
  renew?(): Promise<string>;
}

export interface ApiOptions {
  name: string;
  /** The repository's own address in the API. Paths are relative to it. */
  root: string;
  tokens: TokenSource;
  headers?: Record<string, string>;
  /** Gitea shortens pages as it likes, and not all of its lists send a `Link` header. */
  paging?: "link" | "until-empty";
  timeoutMs?: number;
  /** Sees the headers of every answer. */
  onAnswer?(headers: Headers): void;
}

type Query = Record<string, string>;
type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

interface Reply {
  text: string;
  hasNext: boolean;
}

export const TIMEOUT_MS = 30_000;
const MAX_PAGES = 100;
const LATEST = { size: 20, pages: 25 };
const REQUESTS_AT_ONCE = 4;

const REDIRECTED = "We follow no redirect: set `url` and `apiUrl` to the new address.";
const REMEDIES: Record<number, string> = {
  401: "Check that the token is valid.",
  403: "Check the token's permissions against docs/repositories.md.",
  404: "Check `url` and `apiUrl`, and that the token may see the repository.",
};

const accountName = z.union([
  z.object({ login: z.string() }).transform(({ login }) => login),
  z.object({ username: z.string() }).transform(({ username }) => username),
]);

/** JSON over HTTP, with what all hosts share: timeouts, paging, rate limits, and errors that hold no credential. */
export class Api {
  private readonly requests = pLimit(REQUESTS_AT_ONCE);
  /** We poll, and GitHub doesn't count a 304 against the rate limit. */
  private readonly seen = new LRUCache<string, Reply & { etag: string }>({ maxSize: 8 * 2 ** 20 });
  private readonly pause = new Pause();
  private accountName: string | undefined;

  constructor(private readonly options: ApiOptions) {}

  async get<T>(schema: z.ZodType<T>, path: string): Promise<T> {
    return this.parse(schema, path, await this.request("GET", path));
  }

  /** Every page. `schema` turns one page into its items. */
  async list<T>(schema: z.ZodType<T[]>, path: string, query: Query = {}): Promise<T[]> {
    const items: T[] = [];
    for (let page = 1; page <= MAX_PAGES; page++) {
      const { more, isLast } = await this.page(schema, path, query, page, 100);
      items.push(...more);
      if (isLast) return items;
    }
    throw forgeError(`${this.options.name} has more than ${MAX_PAGES} pages of ${path}.`);
  }

  /** The start of a list that has the latest first. As we poll it, its address stays the same and its pages small. */
  async latest<T extends { updatedAt: string }>(
    item: z.ZodType<T>,
    path: string,
    query: Query,
    since: string,
  ): Promise<T[]> {
    const items: T[] = [];
    for (let page = 1; page <= LATEST.pages; page++) {
      const { more, isLast } = await this.page(z.array(item), path, query, page, LATEST.size);
      items.push(...more);
      if (isLast || more.some(({ updatedAt }) => updatedAt <= since)) break;
    }
    return items;
  }

  /** The name of the token's account, from `/user`, which lies outside the repository's address. */
  async account(apiUrl: string): Promise<string> {
    const api = new Api({ ...this.options, root: apiUrl });
    return (this.accountName ??= await api.get(accountName, "/user"));
  }

  async send<T>(schema: z.ZodType<T>, method: Method, path: string, body?: object): Promise<T> {
    return this.parse(schema, path, await this.request(method, path, body));
  }

  /** For calls whose answer we don't need. */
  async write(method: Method, path: string, body?: object): Promise<void> {
    await this.send(z.unknown(), method, path, body);
  }

  private async page<T>(
    schema: z.ZodType<T[]>,
    path: string,
    query: Query,
    page: number,
    size: number,
  ): Promise<{ more: T[]; isLast: boolean }> {
    const byLink = this.options.paging !== "until-empty";
    const search = new URLSearchParams({ ...query, [byLink ? "per_page" : "limit"]: String(size), page: String(page) });
    const reply = await this.request("GET", `${path}?${search.toString()}`);
    const more = this.parse(schema, path, reply);
    return { more, isLast: byLink ? !reply.hasNext : more.length === 0 };
  }

  private request(method: Method, path: string, body?: object): Promise<Reply> {
    const { tokens } = this.options;
    return this.requests(async () => {
      throwIfPaused(this.options.name, this.pause);
      try {
        return await this.exchange(method, path, body, await tokens.current());
      } catch (error) {
        if ((error as ForgeError).status !== 401 || !tokens.renew) throw error;
        return this.exchange(method, path, body, await tokens.renew());
      }
    });
  }

  private async exchange(method: Method, path: string, body: object | undefined, token: string): Promise<Reply> {
    const { name, root, timeoutMs = TIMEOUT_MS } = this.options;
    const cached = method === "GET" ? this.seen.get(path) : undefined;
    const headers = {
      accept: "application/json",
      authorization: `Bearer ${token}`,
      "user-agent": "countersign",
      ...(body && { "content-type": "application/json" }),
      ...(cached && { "if-none-match": cached.etag }),
      ...this.options.headers,
    };

    let response: Response;
    let text: string;
    try {
      const request = { method, headers, body: body && asciiJson(body), signal: AbortSignal.timeout(timeoutMs) };
      response = await fetch(root + path, { ...request, redirect: "manual" });
      text = await response.text();
    } catch (error) {
      const cause = hideCredentials(causeOf(error), [token]);
      throw forgeError(`${name} did not answer ${method} ${root}${path}: ${cause}`);
    }

    this.options.onAnswer?.(response.headers);
    if (response.status === 304 && cached) return cached;
    if (!response.ok) throw this.failure(`${method} ${root}${path}`, response, hideCredentials(text, [token]));
    const reply = { text, hasNext: /rel="next"/.test(response.headers.get("link") ?? "") };
    const etag = response.headers.get("etag");
    if (method === "GET" && etag !== null) this.seen.set(path, { ...reply, etag }, { size: text.length + 1 });
    return reply;
  }

  private failure(call: string, { status, statusText, headers }: Response, text: string): ForgeError {
    const said = wordsOf(text) || statusText;
    const retryAfterMs = pauseAskedFor(status, headers, said);
    if (retryAfterMs !== undefined) {
      this.pause.begin(retryAfterMs);
      throwIfPaused(this.options.name, this.pause);
    }
    const remedy = status < 400 ? REDIRECTED : status >= 500 ? HOST_FAULT : REMEDIES[status];
    const message = `${this.options.name} answered ${call} with ${status}: ${said}`;
    return forgeError(remedy === undefined ? message : `${message}\n${remedy}`, { status, said });
  }

  private parse<T>(schema: z.ZodType<T>, path: string, { text }: Reply): T {
    const json = text === "" ? null : jsonIn(text);
    const parsed = schema.safeParse(json);
    if (parsed.success && json !== undefined) return parsed.data;
    const fault = json === undefined || parsed.success ? "it is not JSON" : z.prettifyError(parsed.error).slice(0, 300);
    const { name, root } = this.options;
    throw forgeError(`${root}${path} did not answer as ${name} does: ${fault}\nCheck \`forge\` and \`apiUrl\`.`);
  }
}

/** Gitea 1.25 garbles a character of several bytes that falls across two of its reads. */
function asciiJson(value: object): string {
  return JSON.stringify(value).replace(/[\u0080-\uffff]/g, escapeUnits);
}

const complaint = z.object({ message: z.unknown(), error: z.unknown(), errors: z.unknown() }).partial();

function wordsOf(text: string): string {
  const parts = Object.values(complaint.safeParse(jsonIn(text)).data ?? {}).filter(Boolean);
  const words = parts.map((part) => (typeof part === "string" ? part : JSON.stringify(part)));
  return words.join(" ").slice(0, 500);
}
