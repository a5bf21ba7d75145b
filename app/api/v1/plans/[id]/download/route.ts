import { problem, route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";

export const GET = route<{ id: string }>(async (_request, { params, user }) => {
  const file = await server().review.download(user, params.id);
  if (!file.ok) return problem(file.problem);
  const headers = {
    "content-type": "text/plain; charset=utf-8",
    "content-disposition": `attachment; filename="${file.value.name}"`,
  };
  return new Response(file.value.text, { headers });
});
