import { z } from "zod";
import { answer, problem, readQuery, route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";

const query = z.object({
  from: z.coerce.number().int().min(1).default(1),
  count: z.coerce.number().int().min(1).max(5000).default(1000),
});

export const GET = route<{ id: string }>(async (request, { params, user }) => {
  const input = readQuery(request, query);
  if (!input.ok) return problem(input.problem);
  return answer(await server().review.text(user, params.id, input.value.from, input.value.count));
});
