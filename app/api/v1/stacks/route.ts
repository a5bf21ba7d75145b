import { problem, readQuery, route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";
import { stackQuery } from "@/lib/stack/filter";

export const GET = route<object>(async (request, { user }) => {
  const query = readQuery(request, stackQuery);
  return query.ok ? Response.json(await server().stacks.list(user, query.value)) : problem(query.problem);
});
