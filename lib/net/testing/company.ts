import { once } from "node:events";
import { readFileSync } from "node:fs";
import http, { type IncomingMessage, type RequestListener, type Server } from "node:http";
import https from "node:https";
import { type AddressInfo, connect, type Socket } from "node:net";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { newAuthority } from "@/demo/guard/certificates";
import { temporaryFolder } from "@/lib/git/testing/origin";
import { type NetworkOptions, setUpNetwork } from "../network";
import type { Variables } from "../proxy-rules";

const PASSWORD = "p@ss:CANARY";
const AUTHORIZATION = `Basic ${btoa(`countersign:${PASSWORD}`)}`;

async function serve(server: Server): Promise<number> {
  const sockets = new Set<Socket>();
  await once(server.on("connection", (socket) => sockets.add(socket)).listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return (server.address() as AddressInfo).port;
}

/**
 * A company's network on loopback, for the running test: a private CA, and a proxy that wants a password.
 * Only the proxy knows the names below corp.test, so whatever reaches such a host went through it.
 */
export async function company() {
  const folder = temporaryFolder();
  const authority = await newAuthority("Company CA");
  const issue = async (host: string) => {
    await authority.issue(join(folder, host), { commonName: "server", host });
    const [cert, key] = ["tls.crt", "tls.key"].map((name) => readFileSync(join(folder, host, name)));
    return { cert, key };
  };
  const [inside, local] = [await issue("*.corp.test"), await issue("localhost")];
  const caFile = join(folder, "localhost", "ca.crt");
  const ports = new Map<string, number>();
  /** What the proxy let through. */
  const passed: string[] = [];

  const verdict = ({ headers }: IncomingMessage, host: string) =>
    headers["proxy-authorization"] !== AUTHORIZATION ? 407 : ports.has(host) ? 200 : 403;
  const CHALLENGE = { "proxy-authenticate": 'Basic realm="company"' };

  async function startProxy(scheme: "http" | "https"): Promise<string> {
    const forward: RequestListener = (request, response) => {
      const { host, pathname, search } = new URL(request.url!);
      const status = verdict(request, host);
      if (status !== 200) return void response.writeHead(status, CHALLENGE).end();
      passed.push(`${request.method} ${host}`);
      const { method, headers } = request;
      const place = { host: "127.0.0.1", port: ports.get(host), path: pathname + search, agent: new http.Agent() };
      const onward = http.request({ ...place, method, headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
      );
      request.pipe(onward).on("error", () => response.destroy());
    };
    const server = scheme === "https" ? https.createServer(local, forward) : http.createServer(forward);
    server.on("connect", (request: IncomingMessage, client: Socket) => {
      const status = verdict(request, request.url!);
      client.on("error", () => undefined);
      if (status !== 200) {
        const challenge = `proxy-authenticate: ${CHALLENGE["proxy-authenticate"]}`;
        return client.end(`HTTP/1.1 ${status} No\r\n${challenge}\r\nconnection: close\r\ncontent-length: 0\r\n\r\n`);
      }
      passed.push(`CONNECT ${request.url}`);
      const target = connect(ports.get(request.url!)!, "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
      client.pipe(target.on("error", () => client.destroy())).pipe(client);
    });
    const host = scheme === "https" ? "localhost" : "127.0.0.1";
    return `${scheme}://countersign:${encodeURIComponent(PASSWORD)}@${host}:${await serve(server)}`;
  }

  const proxies = { http: await startProxy("http"), https: await startProxy("https") };
  const agents = [http.globalAgent, https.globalAgent] as const;
  onTestFinished(() => {
    setUpNetwork({}, {});
    [http.globalAgent, https.globalAgent] = agents;
  });

  return {
    ...{ folder, caFile, proxies, passed, authority },
    /** Serves `origin`, which is below corp.test, and gives it back. */
    async host(origin: string, handle: RequestListener, tls: https.ServerOptions = {}): Promise<string> {
      const { protocol, hostname } = new URL(origin);
      if (protocol === "http:") ports.set(hostname, await serve(http.createServer(handle)));
      else ports.set(`${hostname}:443`, await serve(https.createServer({ ...inside, ...tls }, handle)));
      return origin;
    },
    /** A host with the private CA that is reached directly. */
    localHost: async (handle: RequestListener) => `https://localhost:${await serve(https.createServer(local, handle))}`,
    /** Sets this process up as a command would. */
    join(options: NetworkOptions = { caFile }, env: Variables = {}): void {
      const outcome = setUpNetwork(options, { HTTPS_PROXY: proxies.http, HTTP_PROXY: proxies.http, ...env });
      if (!outcome.ok) throw new Error(outcome.problem.detail);
    },
  };
}
