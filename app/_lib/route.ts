import type { z } from "zod";
import type { User } from "@/lib/auth/user";
import { done, fail, type Outcome, type Problem } from "@/lib/outcome";
import { problemDocument } from "@/lib/server/http/problem";
import { server } from "./server";

const MAX_BODY_BYTES = 256 * 1024;

type Handler<Params> = (request: Request, context: { params: Params; user: User }) => Promise<Response>;
type NextHandler<Params> = (request: Request, context: { params: Promise<Params> }) => Promise<Response>;

/** Every API handler goes through here: it knows the caller, turns away cross-site requests and hides our faults. */
export function route<Params>(handler: Handler<Params>): NextHandler<Params> {
  return async (request, context) => {
    try {
      const user = await server().gate.admit(request.method, request.headers);
      const response = user.ok
        ? await handler(request, { params: await context.params, user: user.value })
        : problem(user.problem);
      if (!response.headers.has("cache-control")) response.headers.set("cache-control", "no-store");
      return response;
    } catch (error) {
      server().log.error({ err: error, path: new URL(request.url).pathname }, "request failed");
      return problem({ code: "internal", detail: "Countersign failed. Its log has the cause." });
    }
  };
}

export function problem(cause: Problem): Response {
  const { status, headers, body } = problemDocument(cause);
  return new Response(body, { status, headers });
}

export function answer<T>(outcome: Outcome<T>): Response {
  return outcome.ok ? Response.json(outcome.value) : problem(outcome.problem);
}

function check<Schema extends z.ZodType>(schema: Schema, input: unknown): Outcome<z.output<Schema>> {
  const parsed = schema.safeParse(input);
  if (parsed.success) return done(parsed.data);
  const faults = parsed.error.issues.map(({ path, message }) => `${path.join(".") || "The body"}: ${message}`);
  return fail("invalid", faults.join("; "));
}

/** An empty parameter counts as absent, as forms and scripts send them. */
export function readQuery<Schema extends z.ZodType>(request: Request, schema: Schema): Outcome<z.output<Schema>> {
  const given = [...new URL(request.url).searchParams].filter(([, value]) => value !== "");
  return check(schema, Object.fromEntries(given));
}

/** An empty body counts as `{}`. */
export async function readBody<Schema extends z.ZodType>(
  request: Request,
  schema: Schema,
): Promise<Outcome<z.output<Schema>>> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  const reader = request.body?.getReader();
  for (let next = await reader?.read(); next && !next.done; next = await reader?.read()) {
    size += next.value.length;
    if (size > MAX_BODY_BYTES) return fail("too-large", `The body is over ${MAX_BODY_BYTES / 1024} KiB.`);
    chunks.push(next.value);
  }
  let body: unknown;
  try {
    body = JSON.parse(Buffer.concat(chunks).toString().trim() || "{}");
  } catch {
    return fail("invalid", "The body is not JSON.");
  }
  return check(schema, body);
}
