import { server } from "@/app/_lib/server";
import { openApiDocument } from "@/lib/server/openapi";

export const dynamic = "force-dynamic";

export function GET(): Response {
  return Response.json(openApiDocument(server().url));
}
