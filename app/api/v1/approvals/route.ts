import { problem, readBody, route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";
import { batchInput } from "@/lib/server/batch-schemas";

export const POST = route<object>(async (request, { user }) => {
  const input = await readBody(request, batchInput);
  if (!input.ok) return problem(input.problem);
  return Response.json(await server().batches[input.value.preview ? "preview" : "give"](user, input.value));
});
