import type { Session } from "@/lib/api/timeliness";
import { api, apiError, type ApiError, NO_ANSWER } from "./api";

const REACH_MS = 8000;
const ARRIVE_MS = 15_000;
const ANSWER_MS = 120_000;

const NOT_SENT =
  "Countersign can't be reached. Nothing was sent, and nothing will be. Try again once you are connected.";
const UNKNOWN =
  "Countersign's answer didn't come, so it is unknown whether this arrived. It won't be sent again. Check the page before you repeat it.";

/** The `reason` of a request that may have been carried out. */
export const UNANSWERED = "unanswered";

/** By what they say. */
const onTheirWay = new Map<string, Promise<unknown>>();

function ifUnanswered(detail: string, reason = NO_ANSWER): (error: ApiError) => never {
  return (error) => {
    throw error.problem.reason === NO_ANSWER ? apiError({ ...error.problem, detail, reason }) : error;
  };
}

/**
 * Sends an action now, or never. A read goes first: if that fails, nothing has left. It also gives the server's clock for
 * a deadline, since a network can hold a request for minutes, and deliver it after the browser has given up.
 */
async function send<T>(method: "POST" | "DELETE", path: string, body?: unknown): Promise<T> {
  const clickedAt = Date.now();
  const { now } = await api<Session>("/session", { signal: AbortSignal.timeout(REACH_MS) }).catch(
    ifUnanswered(NOT_SENT),
  );
  // Timers stand still while a laptop sleeps, so the time that has passed is taken off.
  const deadline = new Date(Date.parse(now) + ARRIVE_MS - (Date.now() - clickedAt));
  const headers = { "countersign-deadline": deadline.toISOString() };
  return api<T>(path, { method, body, headers, signal: AbortSignal.timeout(ANSWER_MS) }).catch(
    ifUnanswered(UNKNOWN, UNANSWERED),
  );
}

/** A button is disabled only once the page has rendered, so a second click joins the request of the first. */
export function act<T>(method: "POST" | "DELETE", path: string, body?: unknown): Promise<T> {
  const key = JSON.stringify([method, path, body]);
  const answer = onTheirWay.get(key) ?? send(method, path, body).finally(() => onTheirWay.delete(key));
  onTheirWay.set(key, answer);
  return answer as Promise<T>;
}
