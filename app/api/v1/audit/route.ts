import { answer, problem, readQuery, route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";
import { auditQuery } from "@/lib/audit/query";

export const GET = route(async (request, { user }) => {
  const query = readQuery(request, auditQuery);
  return query.ok ? answer(await server().audit.search(user, query.value)) : problem(query.problem);
});
