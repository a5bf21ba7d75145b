import { answer, route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";
import { refOf, type StackRef } from "@/lib/stack/ref";

export const GET = route<StackRef>(async (_request, { params, user }) =>
  answer(await server().troubleshooting.logs.list(user, refOf(params))),
);
