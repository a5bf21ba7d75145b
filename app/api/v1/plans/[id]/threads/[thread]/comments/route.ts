import { route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";
import { addComment } from "@/lib/api/operations/discussion";

export const POST = route(addComment, ({ params, body, user }) =>
  server().discussion.reply(user, params.id, params.thread, body.text, body.key),
);
