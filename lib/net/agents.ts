import http, { type ClientRequest, type ClientRequestArgs } from "node:http";
import https from "node:https";
import { connect as connectTcp, isIP } from "node:net";
import type { Duplex } from "node:stream";
import { connect as connectTls, type SecureContext } from "node:tls";
import { Agent, buildConnector, type Dispatcher, Pool, ProxyAgent } from "undici";
import { hostOf, portOf, type ProxyRules } from "./proxy-rules";
import { proxyAuthorization, serverNameOf, tunnel } from "./tunnel";

/** How connections are made. */
export interface Routes {
  proxyFor: ProxyRules;
  /** Made on first use, since that takes a while and many commands connect to nothing. */
  trust(): SecureContext;
}

type Connected = (error: Error | null, socket: Duplex) => void;

function originOf(protocol: string, { host, port }: ClientRequestArgs): URL {
  return new URL(`${protocol}//${isIP(host ?? "") === 6 ? `[${host}]` : host}:${port}`);
}

/** For `node:https`. A request that brings no certificates of its own gets ours. */
export class HttpsAgent extends https.Agent {
  constructor(
    private readonly routes: Routes,
    options: https.AgentOptions,
  ) {
    super(options);
  }

  override createConnection(given: https.RequestOptions, connected?: Connected): Duplex | null | undefined {
    const { proxyFor, trust } = this.routes;
    const options = given.ca || given.cert || given.pfx ? given : { ...given, secureContext: trust() };
    const target = originOf("https:", given);
    const proxy = proxyFor(target);
    if (!proxy) return super.createConnection(options, connected);
    tunnel(proxy, trust(), { ...options, path: undefined, host: hostOf(target), port: portOf(target) }).then(
      (socket) => connected?.(null, socket),
      (error: Error) => connected?.(error, undefined as never),
    );
    return undefined;
  }
}

/** Node's types leave this out. */
const { addRequest } = http.Agent.prototype as unknown as { addRequest(...args: unknown[]): void };

/** For `node:http`. Proxies mostly refuse a tunnel to port 80, so they get the request itself, with its whole address. */
export class HttpAgent extends http.Agent {
  constructor(
    private readonly routes: Routes,
    options: http.AgentOptions,
  ) {
    super(options);
  }

  addRequest(request: ClientRequest, options: ClientRequestArgs): void {
    const proxy = this.proxyOf(options);
    if (proxy) {
      request.path = originOf("http:", options).origin + request.path;
      for (const [name, value] of Object.entries(proxyAuthorization(proxy))) request.setHeader(name, value);
    }
    addRequest.call(this, request, options);
  }

  override createConnection(options: ClientRequestArgs, connected?: Connected): Duplex | null | undefined {
    const proxy = this.proxyOf(options);
    if (!proxy) return super.createConnection(options, connected);
    const place = { host: hostOf(proxy), port: portOf(proxy) };
    if (proxy.protocol === "http:") return connectTcp(place);
    return connectTls({ ...place, servername: serverNameOf(place.host), secureContext: this.routes.trust() });
  }

  private proxyOf(options: ClientRequestArgs): URL | null {
    return options.socketPath ? null : this.routes.proxyFor(originOf("http:", options));
  }
}

/** For `fetch`. */
export function dispatcherOf({ proxyFor, trust }: Routes): Dispatcher {
  function poolOf(origin: string | URL): Dispatcher {
    const target = new URL(origin);
    const proxy = proxyFor(target);
    if (target.protocol === "http:" && !proxy) return new Pool(target);
    if (!proxy) return new Pool(target, { connect: buildConnector({ secureContext: trust() }) });
    if (target.protocol === "http:") {
      const headers = proxyAuthorization(proxy);
      return new ProxyAgent({ uri: proxy.origin, headers, proxyTunnel: false, proxyTls: { secureContext: trust() } });
    }
    const options = { host: hostOf(target), port: portOf(target), secureContext: trust(), ALPNProtocols: ["http/1.1"] };
    return new Pool(target, {
      connect: (_, connected) =>
        void tunnel(proxy, trust(), options).then(
          (socket) => connected(null, socket),
          (error: Error) => connected(error, null),
        ),
    });
  }
  return new Agent({ factory: poolOf });
}
