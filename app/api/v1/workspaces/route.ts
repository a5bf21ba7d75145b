import { problem, readQuery, route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";
import { workspaceQuery } from "@/lib/stack/filter";

export const GET = route<object>(async (request, { user }) => {
  const query = readQuery(request, workspaceQuery);
  return query.ok ? Response.json(await server().fleet.overview.workspaces(user, query.value)) : problem(query.problem);
});
