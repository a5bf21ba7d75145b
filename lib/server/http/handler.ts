import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import type { RequestHeaders } from "@/lib/auth/gate";
import { LOCAL_SIGN_IN_PATH } from "@/lib/auth/local-sign-in";
import type { Problem } from "@/lib/outcome";
import type { Services } from "../services";
import { openMetrics } from "./open-metrics";
import { problemDocument } from "./problem";
import { setSecurityHeaders } from "./security-headers";

type WebApp = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

/** What is served to strangers. API handlers turn them away themselves. */
const OPEN_PATHS = /^\/(api\/|_next\/static\/|signin$|icon\.svg$|favicon\.ico$)/;

function headersOf({ headers }: IncomingMessage): RequestHeaders {
  return { get: (name) => headers[name]?.toString() ?? null };
}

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

async function handle(
  services: Services,
  app: WebApp,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { gate, metrics } = services;
  const url = URL.parse(`http://host${request.url}`);
  if (!url || !request.url?.startsWith("/"))
    return sendProblem(response, { code: "invalid", detail: "This is not a path." });
  setSecurityHeaders(request, response);

  if (gate.signIn.kind === "local") {
    // A page elsewhere can point its own name at 127.0.0.1, and would then count as our origin.
    if (request.headers.host !== new URL(services.url).host) {
      return sendProblem(response, { code: "forbidden", detail: `Open Countersign at ${services.url}.` });
    }
    if (url.pathname === LOCAL_SIGN_IN_PATH) {
      const cookie = gate.signIn.redeem(url.searchParams.get("ticket") ?? "");
      if (cookie) response.setHeader("set-cookie", cookie);
      return redirect(response, cookie ? "/" : "/signin?error=LinkSpent");
    }
  }

  const admit = (): ReturnType<typeof gate.admit> => gate.admit("GET", headersOf(request));
  switch (url.pathname) {
    case "/healthz":
      return sendText(response, 200, "ok\n");
    case "/readyz":
      return services.isReady() ? sendText(response, 200, "ok\n") : sendText(response, 503, "starting\n");
    case "/metrics": {
      const user = await admit();
      const isTrusted = user.ok && (await services.access.mayReadMetrics(user.value));
      return sendText(response, 200, await (isTrusted ? metrics.metrics() : openMetrics(metrics)), metrics.contentType);
    }
    case "/api/v1/events": {
      const user = await admit();
      return user.ok ? services.events.open(user.value, response, admit) : sendProblem(response, user.problem);
    }
  }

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
