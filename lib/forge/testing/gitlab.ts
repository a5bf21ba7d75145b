import type { RepositoryConfig } from "@/lib/config/schema";
import { repositoryConfig } from "@/lib/git/testing/origin";
import { NOT_FOUND, ok, StandIn, type Answer, type Call, type StoredPull } from "./stand-in";

const ROOT = "/gitlab/api/v4/projects/platform%2Fteams%2Finfra";

/** The parts of a self-hosted GitLab's REST API that Countersign uses: served below a path, the project in a subgroup. */
export class GitLabStandIn extends StandIn {
  protected nameField = "username";
  protected authorField = "author";
  jobs: { id?: number; name: string; status: string; allow_failure?: boolean; pipeline_id?: number }[] = [];
  /** More of the project's settings. */
  settings: { only_allow_merge_if_pipeline_succeeds?: boolean } = {};
  /** External status checks. Null without Ultimate. */
  statusChecks: { id: number; name: string; status: string }[] | null = null;
  /** Those of the whole project. */
  latestPipelines: { id: number; sha: string; ref: string; status: string; source: string }[] = [];
  bridges: { name: string; status: string }[] = [];
  pipelines: { id: number; sha?: string; ref: string; status: string; source?: string }[] = [];
  mergeStatus = "mergeable";
  /** Every line that any version could have run. */
  readonly quickActions: string[] = [];

  protected config(): RepositoryConfig {
    const [url, apiUrl] = [`${this.url}/gitlab/platform/teams/infra`, `${this.url}/gitlab/api/v4`];
    return repositoryConfig({ url, apiUrl, forge: "gitlab", token: this.token });
  }

  protected answer(call: Call): Answer {
    const { description = "", body = "" } = call.body;
    this.quickActions.push(...(`${description}\n${body}`.replaceAll("\r", "").match(/^\/.*/gm) ?? []));
    if (Buffer.byteLength(description) > 2 ** 20)
      return { status: 400, body: { message: { description: ["is too long"] } } };

    return this.route(call, ROOT, {
      "GET /": () =>
        ok({
          visibility: this.isPublic ? "public" : "internal",
          ...{ merge_pipelines_enabled: this.hasQueue, merge_trains_enabled: this.hasQueue, ...this.settings },
        }),
      "GET /merge_trains": () =>
        this.page(
          call,
          this.queue.map((iid) => this.car(iid)),
        ),
      "POST /merge_trains/merge_requests/:id": (id) => this.board(this.pull(id), call),
      "POST /merge_requests/:id/cancel_merge_when_pipeline_succeeds": (id) => {
        this.dequeue(Number(id));
        return ok(this.describe(this.pull(id)), 201);
      },
      "GET /merge_requests/:id/status_checks": () =>
        this.statusChecks ? this.page(call, this.statusChecks) : { status: 401, body: { message: "401 Unauthorized" } },
      "POST /merge_requests/:id/status_check_responses": (id) => this.answerCheck(this.pull(id), call),
      "GET /pipelines": () => ok(this.latestPipelines),
      "GET /merge_requests": () => this.list(call),
      "POST /merge_requests": () => this.create(call),
      "GET /merge_requests/:id": (id) => (this.pulls[Number(id) - 1] ? ok(this.whole(this.pull(id))) : NOT_FOUND),
      "PUT /merge_requests/:id": (id) => this.edit(this.pull(id), call),
      "PUT /merge_requests/:id/merge": (id) => this.accept(this.pull(id), call),
      "GET /merge_requests/:id/notes": (id) => this.comments(call, id),
      "POST /merge_requests/:id/notes": (id) => this.comment(call, id),
      "GET /merge_requests/:id/pipelines": () => this.page(call, this.pipelines),
      "GET /pipelines/1/bridges": () => this.page(call, this.bridges),
      "PUT /merge_requests/\\d+/notes/:id": (id) => this.editComment(call, id),
      "POST /statuses/:id": (commit) => this.setStatus(commit, call),
      "GET /repository/commits/:id/statuses": (commit) => this.page(call, this.jobsOf(commit)),
    });
  }

  /** A train's pipeline stays in the merge request's list. */
  override dequeue(number: number): void {
    const pipeline = { id: 100 + this.pipelines.length, ref: `refs/merge-requests/${number}/train`, status: "failed" };
    if (this.queue.includes(number)) this.pipelines.unshift(pipeline);
    super.dequeue(number);
  }

  private car(iid: number): object {
    return { target_branch: this.pull(String(iid)).base, status: "fresh", merge_request: { iid } };
  }

  private board(pull: StoredPull, { body }: Call): Answer {
    if (body.sha !== pull.head) return { status: 409, body: { message: "SHA does not match HEAD of source branch" } };
    if (this.queue.includes(pull.number)) return { status: 409, body: { message: "Already set to auto-merge" } };
    this.queue.push(pull.number);
    return ok(
      this.queue.map((iid) => this.car(iid)),
      201,
    );
  }

  private answerCheck(pull: StoredPull, { body }: Call): Answer {
    const check = this.statusChecks?.find(({ id }) => id === Number(body.external_status_check_id));
    if (!check) return NOT_FOUND;
    if (body.sha !== pull.head) return { status: 409, body: { message: "SHA does not match HEAD of source branch" } };
    check.status = body.status ?? "passed";
    return ok({ id: 1 }, 201);
  }

  private describe(pull: StoredPull): object {
    return {
      iid: pull.number,
      web_url: `${this.url}/gitlab/platform/teams/infra/-/merge_requests/${pull.number}`,
      state: pull.state === "open" ? "opened" : pull.state,
      sha: pull.style === "rebase" ? pull.mergeCommit : pull.head,
      title: pull.title,
      author: { username: "author" },
      updated_at: pull.updatedAt,
      merged_at: pull.mergedAt,
      source_branch: pull.branch,
      target_branch: pull.base,
      source_project_id: pull.fromFork ? 2 : 1,
      target_project_id: 1,
      merge_commit_sha: pull.style === "merge" ? pull.mergeCommit : null,
      squash_commit_sha: pull.style === "squash" ? pull.mergeCommit : null,
      merge_user: pull.state === "merged" ? { username: "platform" } : null,
      detailed_merge_status: pull.state !== "open" ? "not_open" : this.needsReview ? "not_approved" : this.mergeStatus,
      squash_on_merge: !this.styles.includes("merge"),
    };
  }

  private whole(pull: StoredPull): object {
    return { ...this.describe(pull), diff_refs: { base_sha: pull.baseCommit } };
  }

  private list(call: Call): Answer {
    const { source_branch, target_branch, order_by } = Object.fromEntries(call.query);
    const matches = (order_by === "updated_at" ? this.latest() : this.pulls.toReversed()).filter(
      ({ branch, base }) => source_branch === undefined || (branch === source_branch && base === target_branch),
    );
    return this.page(call, matches, (page) => page.map((pull) => this.describe(pull)));
  }

  private create(call: Call): Answer {
    const { source_branch: branch = "", target_branch: base = "", title = "", description: body = "" } = call.body;
    if (this.isOpen(branch)) return { status: 409, body: { message: ["Another open merge request already exists"] } };
    if (title.length > 255) return { status: 400, body: { message: { title: ["is too long"] } } };
    return { status: 201, body: this.describe(this.add({ branch, base, title, body })) };
  }

  private edit(pull: StoredPull, { body }: Call): Answer {
    pull.title = body.title ?? pull.title;
    pull.body = body.description ?? pull.body;
    if (body.state_event === "close") {
      pull.state = "closed";
      this.dequeue(pull.number);
    }
    return { status: 200, body: this.describe(pull) };
  }

  /** It goes past the train, as "Merge immediately" does. */
  private accept(pull: StoredPull, { body }: Call): Answer {
    if (body.sha !== pull.head) return { status: 409, body: { message: "SHA does not match HEAD of source branch" } };
    const style = body.squash ? "squash" : "merge";
    if (!this.styles.includes(style)) return { status: 422, body: { message: "Branch cannot be merged" } };
    this.merge(pull, style);
    return { status: 200, body: this.describe(pull) };
  }

  private setStatus(commit: string, { body: { name = "default", state = "" } }: Call): Answer {
    if (!["pending", "running", "success", "failed", "canceled", "skipped"].includes(state)) {
      return { status: 400, body: { error: "state does not have a valid value" } };
    }
    if (state === "pending" && this.statusesOf(commit).get(name) === "pending") {
      return { status: 400, body: { message: "Cannot transition status via :enqueue from :pending" } };
    }
    this.statusesOf(commit).set(name, state.replace("failed", "failure"));
    return { status: 201, body: { name, status: state } };
  }

  private jobsOf(commit: string): object[] {
    const external = [...this.statusesOf(commit)].map(([name, state]) => ({
      name,
      status: state.replace("failure", "failed"),
    }));
    return [...external, ...this.jobs].map((job) => ({ allow_failure: false, pipeline_id: 1, ...job }));
  }
}
