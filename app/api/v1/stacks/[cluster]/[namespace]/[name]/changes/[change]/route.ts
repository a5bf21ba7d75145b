import { route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";
import { withdrawChange } from "@/lib/api/operations/stacks";

export const DELETE = route(withdrawChange, ({ params: { change, ...stack }, body, user }) =>
  server().actions.changes.withdraw(user, stack, change, body.reason),
);
