import { IncomingMessage, ServerResponse } from "node:http";
import { Socket } from "node:net";
import { expect, test, vi } from "vitest";
import { sendProblem } from "./send";

test.each([
  { who: "a browser", destination: "document", code: "unavailable", body: "Away.", refresh: 5 },
  { who: "a browser that is refused", destination: "document", code: "forbidden", body: "Away.", refresh: undefined },
  { who: "a script", destination: "empty", code: "unavailable", body: /"detail":"Away."/, refresh: undefined },
] as const)("$who is told of a problem in its own way", ({ destination, code, body, refresh }) => {
  const request = Object.assign(new IncomingMessage(new Socket()), { method: "GET" });
  request.headers["sec-fetch-dest"] = destination;
  const response = new ServerResponse(request);
  const end = vi.spyOn(response, "end");
  sendProblem(response, { code, detail: "Away." });
  expect(end).toHaveBeenCalledWith(typeof body === "string" ? body : expect.stringMatching(body));
  expect(response.getHeader("refresh")).toBe(refresh);
});
