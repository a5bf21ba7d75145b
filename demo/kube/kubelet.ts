import type { ServerResponse } from "node:http";
import { keyOf, type Metadata } from "./objects";

type Pod = Pick<Metadata, "namespace" | "name">;

interface Line {
  at: string;
  text: string;
}

interface Log {
  lines: Line[];
  followers: Map<ServerResponse, (line: Line) => void>;
}

const keptLines = 10_000;

/** Plays the kubelet's part in `pods/log`: it keeps what each pod has printed, for as long as the pod is there. */
export class Kubelet {
  private readonly logs = new Map<string, Log>();

  /** How many connections follow a log now. */
  get followers(): number {
    return [...this.logs.values()].reduce((sum, { followers }) => sum + followers.size, 0);
  }

  print(pod: Pod, output: string): void {
    const { lines, followers } = this.logOf(pod);
    const at = new Date().toISOString().replace("Z", "000000Z");
    for (const text of output.replace(/\n$/, "").split("\n")) {
      lines.push({ at, text });
      for (const send of followers.values()) send({ at, text });
    }
    lines.splice(0, lines.length - keptLines);
  }

  remove(pod: Pod): void {
    for (const response of this.logOf(pod).followers.keys()) response.end();
    this.logs.delete(keyOf(pod));
  }

  sendLog(pod: Pod, query: URLSearchParams, response: ServerResponse): void {
    const { lines, followers } = this.logOf(pod);
    const since = Date.parse(query.get("sinceTime") ?? "") || 0;
    const send = ({ at, text }: Line): void => {
      if (Date.parse(at) >= since) response.write(`${query.get("timestamps") === "true" ? `${at} ` : ""}${text}\n`);
    };
    response.writeHead(200, { "content-type": "text/plain" }).flushHeaders();
    lines.slice(Math.max(0, lines.length - Number(query.get("tailLines") ?? lines.length))).forEach(send);
    if (query.get("follow") !== "true") return void response.end();
    followers.set(response, send);
    response.on("close", () => followers.delete(response));
  }

  private logOf(pod: Pod): Log {
    const log = this.logs.get(keyOf(pod)) ?? { lines: [], followers: new Map() };
    this.logs.set(keyOf(pod), log);
    return log;
  }
}
