import { answer, route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";

export const GET = route<{ id: string }>(async (_, { params, user }) =>
  answer(await server().approvals.rules(user, params.id)),
);
