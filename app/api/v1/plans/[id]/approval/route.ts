import { route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";
import { getPlanStatus, withdrawApproval } from "@/lib/api/operations/approvals";

export const GET = route(getPlanStatus, ({ params, user }) => server().planStatus(user, params.id));

export const DELETE = route(
  withdrawApproval,
  async ({ params, body, user }) =>
    (await server().early.withdraw(user, params.id, "approval", body.reason, body.approval)) ??
    server().decisions.withdraw(user, params.id, body.reason, body.approval),
);
