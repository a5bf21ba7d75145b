import { problem, readQuery, route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";
import { FORMATS } from "@/lib/audit/formats";
import { exportQuery } from "@/lib/audit/query";

export const GET = route(async (request, { user }) => {
  const query = readQuery(request, exportQuery);
  if (!query.ok) return problem(query.problem);
  const { format, ...filter } = query.value;
  const name = `countersign-audit-${new Date().toISOString().slice(0, 10)}.${format}`;
  return new Response(server().audit.export(user, filter, format), {
    headers: { "content-type": FORMATS[format].mediaType, "content-disposition": `attachment; filename="${name}"` },
  });
});
