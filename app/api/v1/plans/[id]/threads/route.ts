import { answer, problem, readBody, route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";
import { threadInput } from "@/lib/discussion/input";

export const GET = route<{ id: string }>(async (_, { params, user }) =>
  answer(await server().discussion.view(user, params.id)),
);

export const POST = route<{ id: string }>(async (request, { params, user }) => {
  const input = await readBody(request, threadInput);
  return input.ok ? answer(await server().discussion.open(user, params.id, input.value)) : problem(input.problem);
});
