import { z } from "zod";
import { answer, problem, readQuery, route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";
import { MAX_QUERY_LENGTH } from "@/lib/plan/review/filters";

const query = z.object({ q: z.string().max(MAX_QUERY_LENGTH), against: z.string().optional() });

export const GET = route<{ id: string }>(async (request, { params, user }) => {
  const input = readQuery(request, query);
  if (!input.ok) return problem(input.problem);
  return answer(await server().review.search(user, { id: params.id, against: input.value.against }, input.value.q));
});
