import { answer, problem, readBody, route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";
import { withdrawalInput } from "@/lib/server/api-schemas";

export const DELETE = route<{ id: string }>(async (request, { params, user }) => {
  const input = await readBody(request, withdrawalInput);
  return input.ok
    ? answer(await server().decisions.withdrawVote(user, params.id, input.value.reason))
    : problem(input.problem);
});
