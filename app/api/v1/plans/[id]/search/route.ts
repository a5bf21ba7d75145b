import { route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";
import { searchPlan } from "@/lib/api/operations/plans";

export const GET = route(searchPlan, ({ params, query, user }) =>
  query.in === "text"
    ? server().review.searchText(user, params.id, query.q)
    : server().review.search(user, { id: params.id, against: query.against }, query.q),
);
