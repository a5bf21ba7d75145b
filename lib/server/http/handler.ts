import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import type { User } from "@/lib/auth/user";
import { LOCAL_SIGN_IN_PATH } from "@/lib/auth/local-sign-in";
import type { Outcome, Problem } from "@/lib/outcome";
import type { Services } from "../services";
import { openMetrics } from "./open-metrics";
import { problemDocument } from "./problem";
import { setSecurityHeaders } from "./security-headers";

type WebApp = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

interface Call {
  services: Services;
  url: URL;
  response: ServerResponse;
  admit(): Promise<Outcome<User>>;
}

/** What is served to strangers. API handlers turn them away themselves. */
const OPEN_PATHS = /^\/(api\/|_next\/static\/|signin$|icon\.svg$|favicon\.ico$)/;

function sendProblem(response: ServerResponse, problem: Problem): void {
  const { status, headers, body } = problemDocument(problem);
  response.writeHead(status, headers).end(body);
}

function sendText(response: ServerResponse, status: number, text: string, type = "text/plain"): void {
  response.writeHead(status, { "content-type": type, "cache-control": "no-store" }).end(text);
}

function redirect(response: ServerResponse, location: string): void {
  response.writeHead(303, { location, "cache-control": "no-store" }).end();
}

/** What needs no page, by its path. The test of access finds them here. */
export const ENDPOINTS: Record<string, (call: Call) => void | Promise<void>> = {
  "/healthz": ({ response }) => sendText(response, 200, "ok\n"),

  "/readyz": ({ services, response }) =>
    services.isReady() ? sendText(response, 200, "ok\n") : sendText(response, 503, "starting\n"),

  "/metrics": async ({ services: { access, metrics }, response, admit }) => {
    const user = await admit();
    const isTrusted = user.ok && (await access.mayReadMetrics(user.value));
    sendText(response, 200, await (isTrusted ? metrics.metrics() : openMetrics(metrics)), metrics.contentType);
  },

  "/api/v1/events": async ({ services, response, admit }) => {
    const user = await admit();
    return user.ok ? services.events.open(user.value, response, admit) : sendProblem(response, user.problem);
  },

  [LOCAL_SIGN_IN_PATH]: ({ services: { gate }, url, response }) => {
    if (gate.signIn.kind !== "local") return redirect(response, "/signin");
    const cookie = gate.signIn.redeem(url.searchParams.get("ticket") ?? "");
    if (cookie) response.setHeader("set-cookie", cookie);
    redirect(response, cookie ? "/" : "/signin?error=LinkSpent");
  },
};

async function handle(
  services: Services,
  app: WebApp,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { gate } = services;
  const url = URL.parse(`http://host${request.url}`);
  if (!url || !request.url?.startsWith("/"))
    return sendProblem(response, { code: "invalid", detail: "This is not a path." });
  setSecurityHeaders(request, response);

  // A page elsewhere can point its own name at 127.0.0.1, and would then count as our origin.
  if (gate.signIn.kind === "local" && request.headers.host !== new URL(services.url).host) {
    return sendProblem(response, { code: "forbidden", detail: `Open Countersign at ${services.url}.` });
  }

  const admit: Call["admit"] = () => gate.admit("GET", { get: (name) => request.headers[name]?.toString() ?? null });
  const endpoint = ENDPOINTS[url.pathname];
  if (endpoint) return endpoint({ services, url, response, admit });

  if (OPEN_PATHS.test(url.pathname) || (await admit()).ok) return app(request, response);
  url.searchParams.delete("_rsc");
  const target = url.pathname + url.search;
  redirect(response, target === "/" ? "/signin" : `/signin?callbackUrl=${encodeURIComponent(target)}`);
}

/** Answers what needs no page (probes, metrics, the event stream), and hands the rest to the web app. */
export function requestListener(services: Services, app: WebApp): RequestListener {
  return (request, response) => {
    handle(services, app, request, response).catch((error: unknown) => {
      services.log.error({ err: error }, "request failed");
      if (response.headersSent) response.destroy();
      else sendProblem(response, { code: "internal", detail: "Countersign failed. Its log has the cause." });
    });
  };
}
