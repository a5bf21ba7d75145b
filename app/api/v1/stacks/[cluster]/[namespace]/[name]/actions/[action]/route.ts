import { route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";
import { previewAction, takeAction } from "@/lib/api/operations/stacks";

export const GET = route(previewAction, ({ params: { action, ...stack }, user }) =>
  server().actions.preview(user, stack, action),
);

export const POST = route(takeAction, ({ params: { action, ...stack }, body, user }) =>
  server().actions.take(user, stack, action, body.previewed),
);
