import { answer, route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";

type Params = { id: string; thread: string };

export const POST = route<Params>(async (_, { params, user }) =>
  answer(await server().discussion.setResolved(user, params.id, params.thread, true)),
);

export const DELETE = route<Params>(async (_, { params, user }) =>
  answer(await server().discussion.setResolved(user, params.id, params.thread, false)),
);
