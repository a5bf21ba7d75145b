import type { Readable } from "node:stream";
import type { RunnerPod } from "@/lib/stack/trouble/lock";
import type { KubeClient } from "./client";
import { RUNNER_CONTAINER } from "./runner-pods";

interface StampedLine {
  at: string;
  text: string;
  /** Not the container's own words. */
  isRemark: boolean;
}

/** A state printed as JSON is one line of many megabytes. */
const MAX_LINE_LENGTH = 64 * 1024;
const TOO_LONG = "(a line of over 64 KiB, left out)";
/** How far back a first read goes. A pod that is kept can have weeks of log. */
const FIRST_LINES = 5000;
const STAMP = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.\d+)?(Z|[+-]\d\d:\d\d) /;
const STAMP_LENGTH = 40;

/** Whole lines only: one that the connection cut may hold half a secret, and comes again. */
async function* boundedLines(stream: Readable): AsyncGenerator<string[]> {
  let rest = "";
  let isTooLong = false;
  for await (const chunk of stream.setEncoding("utf8")) {
    const lines: string[] = [];
    const pieces = (chunk as string).split("\n");
    for (const [index, piece] of pieces.entries()) {
      if (!isTooLong) rest += piece;
      if (rest.length > MAX_LINE_LENGTH) {
        rest = (STAMP.exec(rest.slice(0, STAMP_LENGTH))?.[0] ?? "") + TOO_LONG;
        isTooLong = true;
      }
      if (index === pieces.length - 1) break;
      lines.push(rest);
      [rest, isTooLong] = ["", false];
    }
    yield lines;
  }
}

/** A place in one container's log, from which reading goes on without a gap or a repeat. */
export class PodLog {
  /** The API starts at whole seconds, so we count the lines that we have had of the last one. */
  private last: { second: string; lines: number } | null = null;

  constructor(
    private readonly client: KubeClient,
    private readonly pod: Pick<RunnerPod, "namespace" | "name">,
  ) {}

  /** Differs for each place. */
  get place(): string {
    return JSON.stringify(this.last);
  }

  /** The lines not yet read, and those that follow, until the container or the connection ends. It first gives none, once the server answers. */
  async *follow(signal: AbortSignal): AsyncGenerator<StampedLine[]> {
    const from = this.last && { ...this.last };
    const path = `/api/v1/namespaces/${this.pod.namespace}/pods/${this.pod.name}/log`;
    const start = from ? { sinceTime: from.second } : { tailLines: FIRST_LINES };
    const query = { container: RUNNER_CONTAINER, follow: "true", timestamps: "true", ...start };
    const stream = await this.client.stream(path, query, signal);
    yield [];
    for await (const lines of boundedLines(stream)) {
      yield lines.flatMap((line) => {
        const [stamp = "", time, zone] = STAMP.exec(line) ?? [];
        const ms = Date.parse(`${time}${zone}`);
        // The runtime stores a long line in parts. A read that starts among them first gets the rest, with no time.
        if (Number.isNaN(ms) && from && from.lines > 0) return [];
        // The kubelet reports its own troubles in the log, with no time.
        if (Number.isNaN(ms)) return { at: this.last?.second ?? new Date().toISOString(), text: line, isRemark: true };
        const second = new Date(ms).toISOString().replace(".000", "");
        if (from && second === from.second && from.lines-- > 0) return [];
        if (this.last === null || second > this.last.second) this.last = { second, lines: 0 };
        if (second === this.last.second) this.last.lines++;
        const text = line.slice(stamp.length);
        return { at: second, text, isRemark: text === TOO_LONG };
      });
    }
  }
}
