import { randomUUID } from "node:crypto";
import { IncomingMessage, type OutgoingHttpHeaders, ServerResponse } from "node:http";
import { Socket } from "node:net";
import { PassThrough } from "node:stream";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { parse } from "cookie";
import { pageAt, READER_HEADER, VERSION_HEADER } from "@/lib/live";
import { THEME_COOKIE, themeOf } from "@/lib/theme";
import type { User } from "@/lib/user";
import { accepts } from "./compress";
import type { Views, ViewResult } from "./views";

export type WebApp = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

interface Render {
  headers: OutgoingHttpHeaders;
  body: Buffer;
  gzipped: Buffer;
}

const RESULT_HEADER = "countersign-result";
const FORWARDED = ["host", "x-forwarded-host", "x-forwarded-proto"];

/** Has the web app answer a request that came over no connection. Null unless the whole page was rendered. */
async function renderAlone(app: WebApp, given: Pick<IncomingMessage, "url" | "headers">): Promise<Render | null> {
  const request = Object.assign(new IncomingMessage(new Socket()), given, { method: "GET" });
  request.push(null);
  const response = new ServerResponse(request);
  // Only an HTTP server would tell the response that a full socket has room again.
  const wire = new PassThrough({ highWaterMark: Number.MAX_SAFE_INTEGER });
  // The request has no HTTP version, so the body follows the headers as it is, and not in chunks.
  response.assignSocket(wire as unknown as Socket);
  response.once("finish", () => wire.end());
  const [sent] = await Promise.all([buffer(wire), app(request, response)]);
  const body = sent.subarray(sent.indexOf("\r\n\r\n") + 4);
  // Next.js has sent its 200 by the time that a part of a page fails or redirects.
  if (response.statusCode !== 200 || body.includes(':E{"digest"')) return null;
  return { headers: response.getHeaders(), body, gzipped: await promisify(gzip)(body) };
}

/**
 * Renders a view's result once, for all the tabs that ask for it. The render is made for nobody: it gets no cookie of a
 * session and no token, so nothing can be in it but the result.
 */
export class SharedRenders {
  /** By a result's data, and then by theme. */
  private readonly renders = new WeakMap<object, Map<string, Promise<Render | null>>>();
  private readonly underWay = new Map<string, ViewResult>();

  constructor(private readonly views: Pick<Views, "toShow" | "budget">) {}

  /** What the web app is to show, if these are the headers of a shared render. */
  resultFor(headers: Pick<Headers, "get">): ViewResult | undefined {
    return this.underWay.get(headers.get(RESULT_HEADER) ?? "");
  }

  /** False if the request is to be rendered for its own reader. */
  async answer(app: WebApp, user: User, url: URL, response: ServerResponse): Promise<boolean> {
    const request = response.req;
    const { rsc, [VERSION_HEADER]: version, [READER_HEADER]: reader } = request.headers;
    if (request.method !== "GET" || !rsc || !version || reader !== encodeURIComponent(user.username)) return false;
    const result = await this.views.toShow(user, pageAt(url.pathname, url.searchParams), String(version));
    if (!result) return false;

    const theme = themeOf(parse(request.headers.cookie ?? "")[THEME_COOKIE]) ?? "";
    const byTheme = this.renders.get(result.data) ?? new Map<string, Promise<Render | null>>();
    if (!byTheme.has(theme))
      this.renders.set(result.data, byTheme.set(theme, this.render(app, result, theme, request)));
    // A failure is not kept: the same data may stay current for long.
    const render = await byTheme.get(theme)?.catch(() => null);
    if (!render) {
      byTheme.delete(theme);
      return false;
    }
    const isGzipped = accepts(request, "gzip");
    response.writeHead(200, { ...render.headers, ...(isGzipped && { "content-encoding": "gzip" }) });
    response.end(isGzipped ? render.gzipped : render.body);
    return true;
  }

  private async render(app: WebApp, result: ViewResult, theme: string, like: IncomingMessage): Promise<Render | null> {
    const id = randomUUID();
    const headers = {
      ...Object.fromEntries(Object.entries(like.headers).filter(([name]) => FORWARDED.includes(name))),
      ...{ rsc: "1", cookie: `${THEME_COOKIE}=${theme}`, [RESULT_HEADER]: id },
    };
    const url = `${result.page}${result.page.includes("?") ? "&" : "?"}_rsc`;
    this.underWay.set(id, result);
    return this.views.budget.spend(() => renderAlone(app, { url, headers })).finally(() => this.underWay.delete(id));
  }
}
