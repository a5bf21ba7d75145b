import { answer, route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";

export const DELETE = route<{ id: string; thread: string; comment: string }>(async (_, { params, user }) =>
  answer(await server().discussion.remove(user, params.id, params.thread, params.comment)),
);
