import { route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";
import { rejectPlan, reopenPlan } from "@/lib/api/operations/approvals";

export const POST = route(rejectPlan, ({ params, body, user }) =>
  server().decisions.reject(user, params.id, body.reason, body.approval),
);

export const DELETE = route(reopenPlan, ({ params, user }) => server().decisions.reopen(user, params.id));
