import { readdirSync, readFileSync } from "node:fs";
import { extname, join, sep } from "node:path";
import { unescape } from "node:querystring";
import { accepts } from "./compress";
import type { WebApp } from "./shared-renders";

const PREFIX = "/_next/static/";
const PACKED = ".br";
const TYPES: Record<string, string> = { ".js": "application/javascript", ".css": "text/css" };

/** Serves the scripts and styles that the build has packed with Brotli: they are smaller, and cost no CPU to send. */
export function withPackedFiles(packageRoot: string, app: WebApp): WebApp {
  const folder = join(packageRoot, ".next", "static");
  const files = new Map<string, Buffer>();
  for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" })) {
    if (!name.endsWith(PACKED)) continue;
    files.set(PREFIX + name.slice(0, -PACKED.length).replaceAll(sep, "/"), readFileSync(join(folder, name)));
  }
  return async (request, response) => {
    const path = unescape(request.url?.split("?", 1)[0] ?? "");
    const body = request.method === "GET" && accepts(request, "br") ? files.get(path) : undefined;
    if (!body) return app(request, response);
    response.writeHead(200, {
      "content-type": `${TYPES[extname(path)]}; charset=utf-8`,
      "content-encoding": "br",
      "content-length": body.length,
      "cache-control": "public, max-age=31536000, immutable",
      vary: "Accept-Encoding",
    });
    response.end(body);
  };
}
