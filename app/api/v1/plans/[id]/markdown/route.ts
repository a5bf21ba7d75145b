import { answer, route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";

export const GET = route<{ id: string }>(async (_request, { params, user }) =>
  answer(await server().review.markdown(user, params.id, server().url)),
);
