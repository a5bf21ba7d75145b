import { fetch as send, type RequestInit as Init } from "undici";
import { messageOf } from "@/lib/outcome";
import { network } from "./network";

/** By OpenSSL's words, since next-auth passes on no code. */
const UNKNOWN_CA = /self.signed certificate|unable to (verify the first|get (local )?issuer) certificate/;

/**
 * `fetch`, through the proxy and with the private CA. The global one won't do: Next.js replaces it, and each release
 * of Node has another way to configure it.
 */
export async function fetch(url: string | URL, init: RequestInit = {}): Promise<Response> {
  return (await send(url, { ...(init as Init), dispatcher: network().dispatcher })) as unknown as Response;
}

/** `fetch` wraps the error that matters, and a host with several addresses gives one for each. */
function innermost(error: unknown): NodeJS.ErrnoException | undefined {
  const { cause, errors } = (error ?? {}) as { cause?: unknown; errors?: unknown[] };
  const inner = cause ?? errors?.[0];
  return inner instanceof Error ? innermost(inner) : (error as Error);
}

/** Such as `ECONNREFUSED` or `PROXY_407`. It names no host, for where the address is a secret. */
export function codeOf(error: unknown): string {
  const code = innermost(error)?.code;
  return typeof code === "string" ? code : "no code";
}

/** Why a connection failed, with the way out where we know one. */
export function causeOf(error: unknown): string {
  const cause = messageOf(innermost(error));
  if (!UNKNOWN_CA.test(cause)) return cause;
  const [words] = cause.split(";");
  return `${words}. If it has a private CA, name the CA's certificate in \`network.caFile\` or NODE_EXTRA_CA_CERTS.`;
}
