import http from "node:http";
import https from "node:https";
import { isIP, type Socket } from "node:net";
import { unescape } from "node:querystring";
import { connect, type ConnectionOptions, type SecureContext, type TLSSocket } from "node:tls";
import { hostOf, portOf } from "./proxy-rules";

/** The time for the proxy's answer and the handshake together. */
const PATIENCE_MS = 10_000;

const REMEDIES: Record<number, string> = {
  403: "Have it allow that host, or list the host in NO_PROXY.",
  407: "Check the user and password in its address.",
  // Tinyproxy's answer to a wrong password.
  401: "Check the user and password in its address.",
};

export function proxyAuthorization({ username, password }: URL): Record<string, string> {
  if (username === "" && password === "") return {};
  const basic = Buffer.from(`${unescape(username)}:${unescape(password)}`).toString("base64");
  return { "proxy-authorization": `Basic ${basic}` };
}

/** A certificate for an IP address is asked for without a name. */
export const serverNameOf = (host: string): string => (isIP(host) ? "" : host);

function proxyError(proxy: URL, what: string, code = "PROXY_FAILED"): Error {
  return Object.assign(new Error(`the proxy ${proxy.host} ${what}`), { code });
}

/** A TLS connection to `options.host`, through a CONNECT request. `trust` is for a proxy that itself speaks TLS. */
export function tunnel(
  proxy: URL,
  trust: SecureContext,
  options: ConnectionOptions & { host: string; port: number },
): Promise<TLSSocket> {
  const target = `${isIP(options.host) === 6 ? `[${options.host}]` : options.host}:${options.port}`;
  const toProxy: https.RequestOptions & ConnectionOptions = {
    ...{ host: hostOf(proxy), port: portOf(proxy), servername: serverNameOf(hostOf(proxy)), secureContext: trust },
    ...{ method: "CONNECT", path: target, headers: { host: target, ...proxyAuthorization(proxy) } },
    // The global agents lead back here.
    agent: proxy.protocol === "https:" ? new https.Agent() : new http.Agent(),
  };
  const request = (proxy.protocol === "https:" ? https : http).request(toProxy);
  return new Promise((resolve, reject) => {
    let open: { destroy(): unknown } = request;
    const giveUp = (error: Error): void => {
      clearTimeout(deadline);
      open.destroy();
      reject(error);
    };
    const deadline = setTimeout(
      () => giveUp(proxyError(proxy, `made no connection to ${target} in time`, "PROXY_TIMEOUT")),
      PATIENCE_MS,
    );
    request.on("error", (error: NodeJS.ErrnoException) =>
      giveUp(proxyError(proxy, `can't be reached (${error.message || error.code})`, `PROXY_${error.code}`)),
    );
    request.on("connect", ({ statusCode = 0 }, socket: Socket) => {
      open = socket.on("error", giveUp);
      if (statusCode >= 300) {
        const said = `answered ${statusCode} when asked for ${target}. ${REMEDIES[statusCode] ?? ""}`;
        return giveUp(proxyError(proxy, said.trimEnd(), `PROXY_${statusCode}`));
      }
      try {
        const secure = connect({ servername: serverNameOf(options.host), ...options, socket }, () => {
          clearTimeout(deadline);
          resolve(secure);
        }).on("error", giveUp);
      } catch (error) {
        // A client certificate that can't be read.
        giveUp(error as Error);
      }
    });
    request.end();
  });
}
