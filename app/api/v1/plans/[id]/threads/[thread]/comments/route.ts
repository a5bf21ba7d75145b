import { answer, problem, readBody, route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";
import { commentInput } from "@/lib/discussion/input";

export const POST = route<{ id: string; thread: string }>(async (request, { params, user }) => {
  const input = await readBody(request, commentInput);
  if (!input.ok) return problem(input.problem);
  return answer(await server().discussion.reply(user, params.id, params.thread, input.value.text));
});
