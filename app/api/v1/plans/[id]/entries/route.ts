import { route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";
import { listPlanEntries } from "@/lib/api/operations/plans";

export const GET = route(listPlanEntries, ({ params, query, user }) =>
  server().review.entries(user, { id: params.id, against: query.against }, query.since),
);
