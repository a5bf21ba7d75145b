import { problem, readBody, route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";
import { setUpInput } from "@/lib/server/api-schemas";

export const POST = route<object>(async (request, { user }) => {
  const input = await readBody(request, setUpInput);
  if (!input.ok) return problem(input.problem);
  const { stacks, preview } = input.value;
  return Response.json(await server().actions[preview ? "previewSetUp" : "setUp"](user, stacks));
});
