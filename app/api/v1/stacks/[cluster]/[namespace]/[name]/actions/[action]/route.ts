import { answer, problem, route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";
import { STACK_ACTIONS } from "@/lib/stack/actions";
import { refOf, type StackRef } from "@/lib/stack/ref";

function handler(method: "preview" | "take"): ReturnType<typeof route<StackRef & { action: string }>> {
  return route(async (_, { params, user }) => {
    const action = STACK_ACTIONS.find((known) => known === params.action);
    if (!action) return problem({ code: "not-found", detail: `The actions are: ${STACK_ACTIONS.join(", ")}.` });
    return answer<object>(await server().actions[method](user, refOf(params), action));
  });
}

export const GET = handler("preview");
export const POST = handler("take");
