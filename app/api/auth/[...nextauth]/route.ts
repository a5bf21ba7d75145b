import NextAuth from "next-auth";
import type { NextRequest } from "next/server";
import { problem } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";

// next-auth checks its own posts for cross-site requests, with a token.
function handle(
  request: NextRequest,
  context: { params: Promise<{ nextauth: string[] }> },
): Promise<Response> | Response {
  const { signIn } = server().gate;
  if (signIn.kind === "local") return problem({ code: "not-found", detail: "Sign in with the link in your terminal." });
  return NextAuth(request, context, signIn.options);
}

export { handle as GET, handle as POST };
