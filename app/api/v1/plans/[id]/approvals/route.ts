import { answer, problem, readBody, route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";
import { approvalInput } from "@/lib/server/api-schemas";

export const POST = route<{ id: string }>(async (request, { params, user }) => {
  const input = await readBody(request, approvalInput);
  return input.ok ? answer(await server().approvals.give(user, params.id, input.value)) : problem(input.problem);
});
