import { problem } from "@/app/_lib/route";

export const dynamic = "force-dynamic";

function unknown(): Response {
  return problem({ code: "not-found", detail: "There is no such route. /api/v1/openapi.json lists them." });
}

export { unknown as DELETE, unknown as GET, unknown as POST };
