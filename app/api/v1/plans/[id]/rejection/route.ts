import { answer, problem, readBody, route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";
import { rejectionInput } from "@/lib/server/api-schemas";

export const POST = route<{ id: string }>(async (request, { params, user }) => {
  const input = await readBody(request, rejectionInput);
  return input.ok
    ? answer(await server().decisions.reject(user, params.id, input.value.reason))
    : problem(input.problem);
});

export const DELETE = route<{ id: string }>(async (_, { params, user }) =>
  answer(await server().decisions.reopen(user, params.id)),
);
