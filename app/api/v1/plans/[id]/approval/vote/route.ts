import { route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";
import { withdrawVote } from "@/lib/api/operations/approvals";

export const DELETE = route(
  withdrawVote,
  async ({ params, body, user }) =>
    (await server().early.withdraw(user, params.id, "vote", body.reason, body.approval)) ??
    server().decisions.withdrawVote(user, params.id, body.reason, body.approval),
);
