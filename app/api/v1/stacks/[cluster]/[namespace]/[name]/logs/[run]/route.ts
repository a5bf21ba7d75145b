import { z } from "zod";
import { answer, problem, readQuery, route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";
import { refOf, type StackRef } from "@/lib/stack/ref";

const logQuery = z.object({ from: z.coerce.number().int().min(0).default(0) });

export const GET = route<StackRef & { run: string }>(async (request, { params, user }) => {
  const query = readQuery(request, logQuery);
  if (!query.ok) return problem(query.problem);
  return answer(await server().troubleshooting.logs.read(user, refOf(params), params.run, query.value.from));
});
