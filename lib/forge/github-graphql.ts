import { z } from "zod";
import { Api, type TokenSource } from "./api";
import { forgeError } from "./error";

/** GraphQL answers 200 to what it refuses. */
export type GraphQl = <T>(data: z.ZodType<T>, query: string, variables: object) => Promise<T>;

const fault = z.object({ message: z.string(), type: z.string().optional() });
const reply = z.object({ data: z.unknown().optional(), errors: z.array(fault).optional() });

/** As REST would answer. Any other type is a fault of the host's. */
const STATUSES: Record<string, number> = { UNPROCESSABLE: 422, FORBIDDEN: 403, NOT_FOUND: 404 };

/** An older server lacks some. */
export const isUnknownField = (said: string): boolean => said.includes("doesn't exist on type");

/** GitHub Enterprise Server has REST at `/api/v3` and this at `/api/graphql`. Its rate limit is its own. */
export function gitHubGraphQl(apiUrl: string, tokens: TokenSource): GraphQl {
  const root = `${apiUrl.replace(/\/v3$/, "")}/graphql`;
  const api = new Api({ name: "GitHub", root, tokens });
  return async (data, query, variables) => {
    const { errors = [], ...answer } = await api.send(reply, "POST", "", { query, variables });
    const parsed = data.safeParse(answer.data);
    if (errors.length === 0 && parsed.success) return parsed.data;
    const said =
      errors
        .map(({ message }) => message)
        .join(" ")
        .slice(0, 500) || "an answer of another shape";
    const status = isUnknownField(said) ? 404 : STATUSES[errors[0]?.type ?? ""];
    throw forgeError(`GitHub answered POST ${root} with: ${said}`, { said, ...(status && { status }) });
  };
}
