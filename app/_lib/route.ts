import type { User } from "@/lib/user";
import { done, type Outcome, type Problem } from "@/lib/outcome";
import { inputReader } from "@/lib/api/input";
import type { AnswerOf, Attachment, InputOf, Operation } from "@/lib/api/operation";
import { whyNotNow } from "@/lib/api/timeliness";
import { problemOfFault } from "@/lib/http/fault";
import { problemDocument } from "@/lib/http/problem";
import type { JsonStream } from "@/lib/streams";
import { server } from "./server";

type Call<Op extends Operation> = InputOf<Op> & { user: Op["audience"] extends "anyone" ? null : User };

export interface Route {
  (request: Request, context: { params: Promise<unknown> }): Promise<Response>;
  operation: Operation;
}

export function problem(cause: Problem): Response {
  const { status, headers, body } = problemDocument(cause);
  return new Response(body, { status, headers });
}

function respond({ response }: Operation, value: unknown): Response {
  const headers = { "cache-control": "no-store" };
  if (value instanceof ReadableStream)
    return new Response(value, { headers: { ...headers, "content-type": "application/json" } });
  if (!Array.isArray(response)) return Response.json(value, { headers });
  const { name, mediaType, content } = value as Attachment;
  return new Response(content, {
    headers: { ...headers, "content-type": mediaType, "content-disposition": `attachment; filename="${name}"` },
  });
}

/**
 * Every API handler goes through here: it knows the caller, turns away cross-site requests, checks the input and hides
 * our faults. A handler compiles only if it returns what its operation declares.
 */
export function route<Op extends Operation>(
  operation: Op,
  handler: (call: Call<Op>) => Promise<Outcome<AnswerOf<Op> | JsonStream<AnswerOf<Op>>>>,
): Route {
  const readInput = inputReader(operation);

  async function run(request: Request, params: unknown): Promise<Outcome<unknown>> {
    const { gate, limits } = server();
    const user = operation.audience === "anyone" ? done(null) : await gate.admit(request.method, request.headers);
    if (!user.ok) return user;
    const input = await readInput(request, params, limits);
    if (!input.ok) return input;
    const problem = whyNotNow(operation, request, user.value, input.value.body);
    return problem ? { ok: false, problem } : handler({ ...input.value, user: user.value } as Call<Op>);
  }

  async function serve(request: Request, context: { params: Promise<unknown> }): Promise<Response> {
    try {
      const result = await run(request, await context.params);
      return result.ok ? respond(operation, result.value) : problem(result.problem);
    } catch (error) {
      return problem(problemOfFault(error, server().log, request.headers.get("x-request-id") ?? undefined));
    }
  }
  return Object.assign(serve, { operation });
}
