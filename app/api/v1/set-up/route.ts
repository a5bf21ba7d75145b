import { route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";
import { done } from "@/lib/outcome";
import { setUpStacks } from "@/lib/api/operations/stacks";

export const POST = route(setUpStacks, async ({ body, user }) =>
  done(
    await server().actions[body.preview ? "previewSetUp" : "setUp"](user, body.stacks, body.approvals, body.previewed),
  ),
);
