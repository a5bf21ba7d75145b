import { type Agent, request as httpsRequest } from "node:https";
import { text } from "node:stream/consumers";

export interface KubeRef {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string };
}

export interface KubeObject extends KubeRef {
  metadata: KubeRef["metadata"] & {
    uid?: string;
    generation?: number;
    resourceVersion?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    [field: string]: unknown;
  };
  [field: string]: unknown;
}

export interface KubeReply {
  status: number;
  body: unknown;
}

/** A small client for setting tests up. It shares no code with the product's. */
export class KubeClient {
  constructor(
    private readonly url: string,
    private readonly ca: string,
    private readonly token: string,
    /** By default each call has a connection of its own, which no restart of the server can have left broken. */
    private readonly agent: Agent | false = false,
  ) {}

  /** Any call, whatever its status. */
  request(method: string, path: string, body?: unknown, contentType: string = "application/json"): Promise<KubeReply> {
    const headers = {
      authorization: `Bearer ${this.token}`,
      accept: "application/json, */*",
      "content-type": contentType,
    };
    return new Promise((resolve, reject) => {
      httpsRequest(this.url + path, { method, headers, ca: this.ca, agent: this.agent }, (response) => {
        const isJson = response.headers["content-type"]?.startsWith("application/json");
        text(response)
          .then((raw) => ({ status: response.statusCode ?? 0, body: isJson ? (JSON.parse(raw) as unknown) : raw }))
          .then(resolve, reject);
      })
        .on("error", reject)
        .end(body instanceof Uint8Array ? body : JSON.stringify(body));
    });
  }

  /** Any call that must succeed. */
  async call<T = KubeObject>(method: string, path: string, body?: unknown, contentType?: string): Promise<T> {
    const reply = await this.request(method, path, body, contentType);
    if (reply.status >= 300) throw new Error(`${method} ${path}: ${reply.status} ${JSON.stringify(reply.body)}`);
    return reply.body as T;
  }

  /** Server-side apply. A `status` is applied too, by a second call. */
  async apply<T extends KubeRef>(object: T): Promise<KubeObject> {
    const { status, ...rest } = object as T & { status?: unknown };
    const applied = await this.applyAt(pathOf(object), rest);
    return status === undefined ? applied : this.setStatus(object, status);
  }

  /** Replaces the whole status. */
  setStatus(ref: KubeRef, status: unknown): Promise<KubeObject> {
    const patch = [{ op: "add", path: "/status", value: status }];
    return this.call("PATCH", `${pathOf(ref)}/status`, patch, "application/json-patch+json");
  }

  /** A JSON merge patch. */
  patch(ref: KubeRef, patch: unknown): Promise<KubeObject> {
    return this.call("PATCH", pathOf(ref), patch, "application/merge-patch+json");
  }

  async get(ref: KubeRef): Promise<KubeObject | null> {
    const reply = await this.request("GET", pathOf(ref));
    if (reply.status === 404) return null;
    if (reply.status !== 200) throw new Error(`GET ${pathOf(ref)}: ${JSON.stringify(reply.body)}`);
    return reply.body as KubeObject;
  }

  async list(apiVersion: string, kind: string, namespace?: string): Promise<KubeObject[]> {
    const { items } = await this.call<{ items: KubeObject[] }>("GET", collectionPath(apiVersion, kind, namespace));
    return items.map((item) => ({ ...item, apiVersion, kind }));
  }

  async delete(ref: KubeRef): Promise<void> {
    if ((await this.get(ref)) !== null) await this.call("DELETE", pathOf(ref));
  }

  async createNamespace(name: string): Promise<void> {
    await this.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
  }

  private applyAt(path: string, object: unknown): Promise<KubeObject> {
    return this.call("PATCH", `${path}?fieldManager=harness&force=true`, object, "application/apply-patch+yaml");
  }
}

export function collectionPath(apiVersion: string, kind: string, namespace?: string): string {
  const plural = `${kind.toLowerCase().replace(/y$/, "ie").replace(/ss$/, "sse")}s`;
  const prefix = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
  return `${prefix}${namespace === undefined ? "" : `/namespaces/${namespace}`}/${plural}`;
}

export function pathOf({ apiVersion, kind, metadata }: KubeRef): string {
  return `${collectionPath(apiVersion, kind, metadata.namespace)}/${metadata.name}`;
}
