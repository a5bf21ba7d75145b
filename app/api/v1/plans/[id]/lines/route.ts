import { z } from "zod";
import { answer, problem, readQuery, route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";
import { MAX_UNFOLDED, readSpans } from "@/lib/plan/review/spans";

const query = z.object({ change: z.string(), unfold: z.string().default(""), against: z.string().optional() });

export const GET = route<{ id: string }>(async (request, { params, user }) => {
  const input = readQuery(request, query);
  if (!input.ok) return problem(input.problem);
  const { change, against } = input.value;
  const unfold = readSpans(input.value.unfold);
  const detail = `unfold: Give ranges such as 10-20,40-45, of at most ${MAX_UNFOLDED} lines in all.`;
  if (!unfold) return problem({ code: "invalid", detail });
  return answer(await server().review.lines(user, { id: params.id, against }, change, unfold));
});
