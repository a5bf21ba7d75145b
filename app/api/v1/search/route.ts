import { problem, readQuery, route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";
import { searchQuery } from "@/lib/stack/filter";

export const GET = route<object>(async (request, { user }) => {
  const query = readQuery(request, searchQuery);
  return query.ok ? Response.json(await server().fleet.search.find(user, query.value.q)) : problem(query.problem);
});
