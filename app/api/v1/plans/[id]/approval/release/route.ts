import { answer, route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";

export const POST = route<{ id: string }>(async (_, { params, user }) =>
  answer(await server().decisions.release(user, params.id)),
);
