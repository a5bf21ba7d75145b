import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { unescape } from "node:querystring";
import type { Logger } from "pino";
import type { Registry } from "prom-client";
import type { Access } from "@/lib/auth/access";
import type { Gate } from "@/lib/auth/gate";
import type { Limits } from "@/lib/config/limits";
import type { User } from "@/lib/user";
import { LOCAL_SIGN_IN_PATH } from "@/lib/auth/local-sign-in";
import { pinOrigin } from "@/lib/net/inbound";
import type { Failure, Problem } from "@/lib/outcome";
import { noteCaller } from "@/lib/telemetry/log";
import { announcesTooMuch, bodyTooLarge } from "./body-size";
import { compress } from "./compress";
import type { EventStream } from "./event-stream";
import { problemOfFault } from "./fault";
import { openMetrics } from "./open-metrics";
import { LineTurns } from "./line-turns";
import { RenderQueue } from "./render-queue";
import { setSecurityHeaders } from "./security-headers";
import { redirect, sendProblem, sendText } from "./send";
import type { WebApp } from "./shared-renders";
import { isRead, Throttle } from "./throttle";

interface HandlerDeps {
  url: string;
  limits: Limits;
  gate: Gate;
  access: Access;
  events: EventStream;
  metrics: Registry;
  log: Logger;
  whyNotReady(): string | null;
}

interface Call {
  services: HandlerDeps;
  throttle: Throttle;
  url: URL;
  request: IncomingMessage;
  response: ServerResponse;
  /** Set once the caller is known. */
  user?: User;
}

const API = "/api/v1/";
const EVENTS = "/api/v1/events";
const EXPORT = "/api/v1/audit/export";
/** No limit on rates applies to these, whatever they are sent. */
const PROBES = ["/healthz", "/readyz", "/metrics"];
/** What is served to strangers. */
const OPEN_PATHS =
  /^\/(api\/auth\/|api\/v1\/openapi\.json$|_next\/static\/|signin(\/local)?$|icon\.svg$|favicon\.ico$)/;
/** The steps that can make us call the identity provider, or that try a ticket. */
const SIGN_IN_STEPS = /^\/(api\/auth\/(signin|callback)\/|signin\/local$)/;

/** What needs no page, by its path. The test of access finds them here. */
export const ENDPOINTS: Record<string, (call: Call) => void | Promise<void>> = {
  "/healthz": ({ response }) => sendText(response, 200, "ok\n"),

  "/readyz": ({ services, response }) => {
    const reason = services.whyNotReady();
    sendText(response, reason === null ? 200 : 503, `${reason ?? "ok"}\n`);
  },

  "/metrics": async ({ services: { access, metrics }, throttle, request, response }) => {
    const user = await throttle.identify(request);
    const isTrusted = user.ok && (await access.mayReadMetrics(user.value));
    sendText(response, 200, await (isTrusted ? metrics.metrics() : openMetrics(metrics)), metrics.contentType);
  },

  [EVENTS]: async ({ services, throttle, url, request, response }) => {
    const user = await throttle.identify(request);
    if (!user.ok) return sendProblem(response, user.problem);
    const refused = throttle.hold("streamsPerUser", user.value, response);
    if (refused) return sendProblem(response, refused.problem);
    services.events.open(user.value, response, () => throttle.identify(request), url.searchParams);
  },

  [LOCAL_SIGN_IN_PATH]: ({ services: { gate }, url, response }) => {
    if (gate.signIn.kind !== "local") return redirect(response, "/signin");
    const cookie = gate.signIn.redeem(url.searchParams.get("ticket") ?? "");
    if (cookie) response.setHeader("set-cookie", cookie);
    redirect(response, cookie ? "/" : "/signin?error=LinkSpent");
  },
};

function redirectToSignIn({ url, response }: Call): void {
  url.searchParams.delete("_rsc");
  const target = url.pathname + url.search;
  redirect(response, target === "/" ? "/signin" : `/signin?callbackUrl=${encodeURIComponent(target)}`);
}

function overTheLimit({ throttle, url, request, response }: Call, user: User): Failure | null {
  const isExport = unescape(url.pathname) === EXPORT;
  return throttle.countRequest(user, request) ?? (isExport ? throttle.hold("exportsPerUser", user, response) : null);
}

/** Answers strangers and those who are past a limit, before any of a body is read. Gives whether the call goes on. */
async function letIn(call: Call): Promise<boolean> {
  const { throttle, url, request, response } = call;
  const refuse = (...refusal: [Problem & { url?: string }, number?]): false => {
    sendProblem(response, ...refusal);
    return false;
  };
  const isApi = url.pathname.startsWith(API);
  // Only our own routes count a body as it comes.
  if (!isApi && !isRead(request) && request.headers["transfer-encoding"] !== undefined) {
    return refuse({ code: "invalid", detail: "Send this request with a Content-Length." }, 411);
  }
  const refusedStep = SIGN_IN_STEPS.test(unescape(url.pathname)) && throttle.countSignIn(request);
  // next-auth's button goes to the answer's `url`.
  if (refusedStep) return refuse({ ...refusedStep.problem, url: "/signin?error=TooManySignIns" });

  const isOpen = OPEN_PATHS.test(url.pathname);
  // An open page asks who its reader is too, so a token is counted wherever it is sent.
  if (isOpen && request.headers.authorization === undefined) return true;
  const user = await throttle.identify(request);
  if (user.ok) {
    noteCaller(user.value.username);
    call.user = user.value;
    const refused = !isOpen && overTheLimit(call, user.value);
    return refused ? refuse(refused.problem) : true;
  }
  if (user.problem.code === "too-many" || (isApi && !isOpen)) return refuse(user.problem);
  if (isOpen) delete request.headers.authorization;
  else redirectToSignIn(call);
  return isOpen;
}

async function handle(call: Omit<Call, "url">, app: WebApp, pages: RenderQueue, lines: LineTurns): Promise<void> {
  const { services, request, response } = call;
  const url = URL.parse(`http://host${request.url}`);
  if (!url || !request.url?.startsWith("/"))
    return sendProblem(response, { code: "invalid", detail: "This is not a path." });
  setSecurityHeaders(request, response);
  if (announcesTooMuch(request, services.limits)) return sendProblem(response, bodyTooLarge(services.limits).problem);

  // A page elsewhere can point its own name at 127.0.0.1, and would then count as our origin.
  if (services.gate.signIn.kind === "local" && request.headers.host !== new URL(services.url).host) {
    return sendProblem(response, { code: "forbidden", detail: `Open Countersign at ${services.url}.` });
  }
  pinOrigin(request, services.url);

  const whole: Call = { ...call, url };
  if (!PROBES.includes(url.pathname) && !(await letIn(whole))) return;
  const endpoint = ENDPOINTS[url.pathname];
  if (endpoint) return endpoint(whole);
  if (!isRead(request)) response.once("finish", () => pages.expectRefresh(request));
  const isPage = !url.pathname.startsWith(API) && !OPEN_PATHS.test(url.pathname);
  if (isPage && whole.user && (await services.events.renders.answer(app, whole.user, url, response))) return;
  await lines.wait(url, response);
  if (isRead(request) && response.destroyed) return;
  compress(request, response);
  return isPage ? pages.render(response, () => app(request, response)) : app(request, response);
}

/** Answers what needs no page (probes, metrics, the event stream), and hands the rest to the web app. */
export function requestListener(services: HandlerDeps, app: WebApp): RequestListener {
  const throttle = new Throttle(services.limits, services.gate);
  const pages = new RenderQueue();
  const lines = new LineTurns();
  return (request, response) => {
    handle({ services, throttle, request, response }, app, pages, lines).catch((error: unknown) => {
      const problem = problemOfFault(error, services.log, request.headers["x-request-id"]?.toString());
      if (response.headersSent) response.destroy();
      else sendProblem(response, problem);
    });
  };
}
