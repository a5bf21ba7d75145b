import { problem, route } from "@/app/_lib/route";

const unknown = route<{ unknown: string[] }>(async () =>
  problem({ code: "not-found", detail: "There is no such route. /api/v1/openapi.json lists them." }),
);

export { unknown as DELETE, unknown as GET, unknown as POST };
