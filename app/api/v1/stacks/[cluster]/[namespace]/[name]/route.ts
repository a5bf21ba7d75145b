import { answer, route } from "@/app/_lib/route";
import { server } from "@/app/_lib/server";
import type { StackRef } from "@/lib/stack/ref";

export const GET = route<StackRef>(async (_, { params, user }) => answer(await server().stacks.detail(user, params)));
