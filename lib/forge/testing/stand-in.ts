import type { IncomingHttpHeaders } from "node:http";
import { text } from "node:stream/consumers";
import type { RepositoryConfig } from "@/lib/config/schema";
import { listen } from "@/lib/git/testing/listen";
import { git, Origin } from "@/lib/git/testing/origin";
import { openForge } from "../open";
import type { Forge, PullDetails, PullRequestText } from "../types";
import type { HostedProject } from "./gitea-project";
import { type MergeStyle, mergeWithGit, plainProject } from "./plain-project";

export interface Call {
  method: string;
  /** As it was sent: not decoded. */
  path: string;
  query: URLSearchParams;
  headers: IncomingHttpHeaders;
  body: Record<string, string>;
}

export type Answer = { status: number; body?: unknown; headers?: Record<string, string> };

export type Exchange = { call: Call; answer: Answer };

export interface StoredPull extends Omit<PullDetails, "url" | "mergedBy" | "author">, PullRequestText {
  style: MergeStyle | null;
  comments: string[];
  /** Of the comments that are not ours, by position. */
  authors: string[];
}

/** By method and path, as in `GET /pulls/:id`. */
type Routes = Record<string, (id: string) => Answer>;

export const NOT_FOUND: Answer = { status: 404, body: { message: "Not Found" } };
export const ok = (body: unknown, status: number = 200): Answer => ({ status, body });

/** Far shorter than asked for, so that every list needs paging. */
const PAGE_SIZE = 2;

/** What the stand-ins for GitHub and GitLab share: pull requests in memory, over a real repository. */
export abstract class StandIn {
  readonly origin = new Origin();
  readonly pulls: StoredPull[] = [];
  readonly calls: Call[] = [];
  /** The calls that were not intercepted, with their answers as they were sent. */
  readonly exchanges: Exchange[] = [];
  /** Whether `main` has a merge queue or a merge train, and the numbers of the pull requests in it. */
  hasQueue = false;
  queue: number[] = [];
  readonly statuses = new Map<string, Map<string, string>>();
  url = "";
  token = "stand-in-token-4f1c";
  isPublic = false;
  needsReview = false;
  styles: MergeStyle[] = ["merge", "squash", "rebase"];
  /** Answers in the host's place, if it gives an answer. */
  intercept: (call: Call) => Answer | Promise<Answer> | undefined = () => undefined;

  protected abstract nameField: string;
  protected abstract authorField: string;
  protected abstract answer(call: Call): Answer;
  protected abstract config(): RepositoryConfig;

  async start(): Promise<HostedProject> {
    this.url = await listen(async (request, response) => {
      const { pathname: path, searchParams: query } = new URL(request.url ?? "", this.url);
      const body = JSON.parse((await text(request)) || "{}") as Call["body"];
      const call = { method: request.method ?? "", path, query, headers: request.headers, body };
      this.calls.push(call);
      const intercepted = this.intercept(call);
      const answer = await (intercepted ?? this.answer(call));
      if (!intercepted) this.exchanges.push({ call, answer: JSON.parse(JSON.stringify(answer)) as Answer });
      response.writeHead(answer.status, { "content-type": "application/json", ...answer.headers });
      response.end(typeof answer.body === "string" ? answer.body : JSON.stringify(answer.body));
    });
    const { pulls } = this;
    return {
      ...plainProject(this.origin),
      config: this.config(),
      merge: async ({ number }, style) => this.merge(this.pull(String(number)), style),
      pulls: async () => this.pulls.map(({ title, body, comments }) => ({ title, body, comments })),
      report: async (commit, name, state) => void this.statusesOf(commit).set(name, state),
      statusOf: async (commit, name) => this.statusesOf(commit).get(name),
      openFromFork: async (branch) => void this.add({ title: "From a fork", body: "", branch, base: "main" }, true),
      async comment(number, body) {
        const { comments, authors } = pulls[number - 1]!;
        authors[comments.push(body) - 1] = "platform";
      },
      allowOnlySquash: async () => void (this.styles = ["squash"]),
      requireReview: async () => void (this.needsReview = true),
      makePublic: async () => void (this.isPublic = true),
    };
  }

  async forge(): Promise<Forge> {
    const { config, repository } = await this.start();
    return openForge(config, repository);
  }

  protected comments(call: Call, number: string): Answer {
    const { comments, authors } = this.pull(number);
    const all = comments.map((body, at) => {
      const by = { [this.nameField]: authors[at] ?? "countersign" };
      return { id: Number(number) * 1000 + at, body, [this.authorField]: by };
    });
    return this.page(call, all);
  }

  protected comment(call: Call, number: string): Answer {
    return ok({ id: this.pull(number).comments.push(call.body.body ?? "") }, 201);
  }

  protected editComment(call: Call, id: string): Answer {
    this.pull(id.slice(0, -3)).comments[Number(id) % 1000] = call.body.body ?? "";
    return ok({ id: Number(id) });
  }

  /** What was changed last comes first. */
  protected latest(): StoredPull[] {
    const all = this.pulls.map(({ number }) => this.pull(String(number))).reverse();
    return all.sort((a, b) => b.updatedAt.localeCompare(a.updatedAt));
  }

  protected route(call: Call, root: string, routes: Routes): Answer {
    if (call.headers.authorization !== `Bearer ${this.token}`)
      return { status: 401, body: { message: "Bad credentials" } };
    if (call.method === "GET" && /\/api\/v\d\/user$/.test(call.path))
      return ok({ id: 7, [this.nameField]: "countersign" });
    for (const [route, answer] of Object.entries(routes)) {
      const pattern = route.replace(" /", ` ${root}/`).replace(/\/$/, "").replace(":id", "([^/]+)");
      const match = new RegExp(`^${pattern}$`).exec(`${call.method} ${call.path}`);
      if (match) return answer(decodeURIComponent(match[1] ?? ""));
    }
    return NOT_FOUND;
  }

  protected page<T>(call: Call, items: T[], wrap: (items: T[]) => unknown = (page) => page): Answer {
    const page = Number(call.query.get("page") ?? 1);
    const next = new URLSearchParams({ ...Object.fromEntries(call.query), page: String(page + 1) });
    const more = items.length > page * PAGE_SIZE;
    return {
      status: 200,
      body: wrap(items.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE)),
      headers: more ? { link: `<${this.url}${call.path}?${next.toString()}>; rel="next"` } : {},
    };
  }

  protected statusesOf(commit: string): Map<string, string> {
    const statuses = this.statuses.get(commit) ?? new Map<string, string>();
    this.statuses.set(commit, statuses);
    return statuses;
  }

  protected pull(number: string): StoredPull {
    const pull = this.pulls[Number(number) - 1];
    if (!pull) throw new Error(`There is no pull request ${number}.`);
    const head = (pull.state === "open" && !pull.fromFork && this.tip(pull.branch)) || pull.head;
    if (head !== pull.head) Object.assign(pull, { head, updatedAt: new Date().toISOString() });
    return pull;
  }

  protected isOpen(branch: string): boolean {
    return this.pulls.some((pull) => pull.branch === branch && pull.state === "open" && !pull.fromFork);
  }

  add(fields: Pick<StoredPull, "title" | "body" | "branch" | "base">, fromFork: boolean = false): StoredPull {
    const number = this.pulls.length + 1;
    const head = this.tip(fields.branch);
    this.pulls.push({
      ...{ ...fields, number, fromFork, head, state: "open", comments: [], authors: [] },
      ...{ baseCommit: this.tip(fields.base), updatedAt: new Date().toISOString() },
      ...{ mergeCommit: null, mergedAt: null, style: null },
    });
    return this.pull(String(number));
  }

  merge(pull: StoredPull, style: MergeStyle): void {
    const [mergeCommit, now] = [mergeWithGit(this.origin, pull.branch, style, pull.base), new Date().toISOString()];
    Object.assign(pull, { state: "merged", style, mergeCommit, mergedAt: now, updatedAt: now });
  }

  /** The checks of the first in the queue have passed. */
  advanceQueue(): void {
    const pull = this.pull(String(this.queue[0]));
    this.dequeue(pull.number);
    this.merge(pull, "merge");
  }

  /** As when its checks fail there. */
  dequeue(number: number): void {
    this.queue = this.queue.filter((one) => one !== number);
  }

  protected tip(branch: string): string {
    return git(this.origin.bare, "for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`);
  }
}
