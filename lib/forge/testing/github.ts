import { createHash } from "node:crypto";
import type { components } from "@octokit/openapi-types";
import type { RepositoryConfig } from "@/lib/config/schema";
import { git, repositoryConfig } from "@/lib/git/testing/origin";
import { commitText, hashCommit, type NewHostCommit, type NewTree, writeTree } from "./git-data";
import type { MergeStyle } from "./plain-project";
import { NOT_FOUND, ok, StandIn, type Answer, type Call, type StoredPull } from "./stand-in";

/** A part of a reply in GitHub's OpenAPI description, so that the compiler checks each field's name and type. */
type Reply<Name extends keyof components["schemas"]> = Part<components["schemas"][Name]>;
type Part<T> = T extends object ? { [Key in keyof T]?: Part<T[Key]> } : T;

const NOT_ACCESSIBLE: Answer = { status: 403, body: { message: "Resource not accessible by integration" } };
const ROOT = "/api/v3/repos/platform/infra";

const GROUPS = "refs/heads/gh-readonly-queue";
const QUEUED = `while read old new ref; do
  if git for-each-ref refs/queued | grep -q "refs/queued/\${ref#refs/heads/}$"; then
    echo "error: GH006: Protected branch update failed for $ref. Branches that" >&2
    echo "are queued for merging cannot be updated." >&2
    exit 1
  fi
done`;

/** The parts of GitHub Enterprise Server's API that Countersign uses. */
export class GitHubStandIn extends StandIn {
  protected nameField = "login";
  protected authorField = "user";
  /** As with an administrator's token, any merge goes in: past a review, a rule and the queue. */
  mayBypass = true;
  /** Those of `main`. */
  rules: Reply<"repository-rule-detailed">[] = [];
  classic: Reply<"branch-protection"> | null = null;
  /** Null if the token may not read Actions. */
  workflowRuns: Reply<"workflow-run">[] | null = null;
  checkRuns: Reply<"check-run">[] = [];
  checkSuites: Reply<"check-suite">[] = [];
  mergeableState = "clean";
  /** Forbidden by the branch's rules, though the repository's settings allow them. */
  ruledOut: MergeStyle[] = [];
  /** Answers that count against the rate limit. */
  charged = 0;
  /** Made through the API, by id. Git gets one only once a ref leads to it. */
  private readonly unserved = new Map<string, string>();

  protected config(): RepositoryConfig {
    return repositoryConfig({ url: `${this.url}/platform/infra.git`, forge: "github", token: this.token });
  }

  protected answer(call: Call): Answer {
    if (call.path === "/api/graphql") return this.route(call, "/api", { "POST /graphql": () => this.graphQl(call) });
    const answer = this.route(call, ROOT, {
      "GET /": () => ok(this.repository()),
      "GET /pulls": () => this.list(call),
      "POST /pulls": () => this.create(call),
      "GET /pulls/:id": (id) => (this.pulls[Number(id) - 1] ? ok(this.whole(this.pull(id), call)) : NOT_FOUND),
      "PATCH /pulls/:id": (id) => this.edit(this.pull(id), call),
      "PUT /pulls/:id/merge": (id) => this.accept(this.pull(id), call),
      "GET /issues/:id/comments": (id) => this.comments(call, id),
      "POST /issues/:id/comments": (id) => this.comment(call, id),
      "PATCH /issues/comments/:id": (id) => this.editComment(call, id),
      "POST /statuses/:id": (commit) => this.setStatus(commit, call),
      "GET /commits/:id/status": (commit) => this.combinedStatus(commit, call),
      "GET /commits/:id/check-runs": () => this.page(call, this.checkRuns, (check_runs) => ({ check_runs })),
      "GET /commits/:id/check-suites": () => this.page(call, this.checkSuites, (check_suites) => ({ check_suites })),
      "GET /actions/runs": () =>
        this.workflowRuns ? this.page(call, this.workflowRuns, (workflow_runs) => ({ workflow_runs })) : NOT_ACCESSIBLE,
      "GET /branches/:id": () => ok({ protection: { enabled: this.classic !== null } }),
      "GET /branches/:id/protection": () => (this.classic ? ok(this.classic) : NOT_FOUND),
      "GET /rulesets/:id": (id) =>
        ok({ id: Number(id), name: "main", current_user_can_bypass: this.mayBypass ? "always" : "never" }),
      "GET /rules/branches/:id": (branch) => this.page(call, branch === "main" ? this.rules : []),
      "GET /git/matching-refs/heads/gh-readonly-queue/(?:)": () =>
        ok(this.groups().map((sha) => ({ object: { sha } }))),
      "GET /git/commits/:id": (commit) => ok({ tree: { sha: git(this.origin.bare, "rev-parse", `${commit}^{tree}`) } }),
      "POST /git/trees": () => ok({ sha: writeTree(this.origin, call.body as object as NewTree) }, 201),
      "POST /git/commits": () => this.makeCommit(call),
      "POST /git/refs": () => this.makeRef(call),
      "DELETE /git/(refs/.+)": (ref) => (git(this.origin.bare, "update-ref", "-d", ref), { status: 204 }),
    });
    const etag = `W/"${createHash("sha256").update(JSON.stringify(answer)).digest("hex")}"`;
    if (call.headers["if-none-match"] === etag) return { status: 304 };
    this.charged++;
    return { ...answer, headers: { ...answer.headers, etag } };
  }

  private makeCommit({ body }: Call): Answer {
    const text = commitText(body as object as NewHostCommit);
    const sha = hashCommit(this.origin, text);
    this.unserved.set(sha, text);
    return ok({ sha }, 201);
  }

  private makeRef({ body: { ref = "", sha = "" } }: Call): Answer {
    const text = this.unserved.get(sha);
    if (text === undefined || !/^refs\/.+\/./.test(ref)) return invalid("Object does not exist, or the name is wrong");
    git(this.origin.bare, "update-ref", ref, hashCommit(this.origin, text, "-w"));
    return ok({ ref, object: { sha } } satisfies Reply<"git-ref">, 201);
  }

  /** The commits that the queue is testing. */
  groups(): string[] {
    if (this.queue.length === 0) return [];
    return git(this.origin.bare, "for-each-ref", "--format=%(objectname)", GROUPS).split("\n");
  }

  enqueue({ number, head, branch }: StoredPull): void {
    const { bare } = this.origin;
    const group = git(bare, "commit-tree", "-p", "main", "-p", head, "-m", `Merge #${number}`, `${head}^{tree}`);
    git(bare, "update-ref", `${GROUPS}/main/pr-${number}`, group);
    git(bare, "update-ref", `refs/queued/${branch}`, head);
    this.origin.hook("pre-receive", QUEUED);
    this.queue.push(number);
  }

  override dequeue(number: number): void {
    if (!this.queue.includes(number)) return;
    git(this.origin.bare, "update-ref", "-d", `${GROUPS}/main/pr-${number}`);
    git(this.origin.bare, "update-ref", "-d", `refs/queued/${this.pull(String(number)).branch}`);
    super.dequeue(number);
  }

  /** It knows our operations by their names. A pull request's node id is its number. */
  private graphQl({ body }: Call): Answer {
    type Input = { id?: string; pullRequestId?: string; expectedHeadOid?: string };
    const { number, input } = body.variables as object as { number?: number; input?: Input };
    const name = /^\w+ (\w+)/.exec(body.query ?? "")?.[1];
    if (name === "BranchQueue") return ok({ data: { repository: { mergeQueue: this.hasQueue ? { id: "q" } : null } } });
    const pull = this.pull(String(number ?? input?.id ?? input?.pullRequestId));
    const position = this.queue.indexOf(pull.number) + 1;
    const refuse = (message: string): Answer => ok({ data: null, errors: [{ type: "UNPROCESSABLE", message }] });
    if (name === "Queue") {
      const entry = position > 0 && {
        position,
        headCommit: { oid: this.tip(`gh-readonly-queue/main/pr-${pull.number}`) },
      };
      const pullRequest = {
        id: String(pull.number),
        isMergeQueueEnabled: this.hasQueue && pull.base === "main",
        reviewDecision: this.needsReview ? "REVIEW_REQUIRED" : null,
        mergeQueueEntry: entry || null,
      };
      return ok({ data: { repository: { pullRequest } } });
    }
    if (name === "Leave") {
      this.dequeue(pull.number);
      return ok({ data: { dequeuePullRequest: { clientMutationId: null } } });
    }
    if (input?.expectedHeadOid !== pull.head) return refuse("Head branch was modified.");
    if (position > 0) return refuse("Pull request is already in the queue");
    if (this.mergeableState === "blocked") return refuse('Pull request Required status check "ci" is expected.');
    this.enqueue(pull);
    return ok({ data: { enqueuePullRequest: { clientMutationId: null } } });
  }

  private edit(pull: StoredPull, call: Call): Answer {
    if (call.body.state === "closed") this.dequeue(pull.number);
    return ok(this.whole(Object.assign(pull, call.body), call));
  }

  private repository(): Reply<"full-repository"> {
    return {
      private: !this.isPublic,
      allow_merge_commit: this.styles.includes("merge"),
      allow_squash_merge: this.styles.includes("squash"),
      allow_rebase_merge: this.styles.includes("rebase"),
    };
  }

  private simple(pull: StoredPull, { headers }: Call): Reply<"pull-request-simple"> {
    const mergeCommit = { merge_commit_sha: pull.mergeCommit ?? "7e57".repeat(10) };
    return {
      number: pull.number,
      html_url: `${this.url}/platform/infra/pull/${pull.number}`,
      state: pull.state === "open" ? "open" : "closed",
      title: pull.title,
      user: { login: "author" },
      updated_at: pull.updatedAt,
      merged_at: pull.state === "merged" ? pull.updatedAt : null,
      head: { ref: pull.branch, sha: pull.head, repo: { id: pull.fromFork ? 2 : 1 } },
      base: { ref: pull.base, sha: pull.baseCommit ?? "", repo: { id: 1 } },
      ...(headers["x-github-api-version"] === "2022-11-28" && mergeCommit),
    };
  }

  private whole(pull: StoredPull, call: Call): object {
    const more: Reply<"pull-request"> = {
      merged_by: pull.state === "merged" ? { login: "platform" } : null,
      mergeable_state: this.needsReview ? "blocked" : this.mergeableState,
    };
    return { ...this.simple(pull, call), ...more };
  }

  /** An organisation can own a fork of its own repository, so the owner in `head` rules no fork out. */
  private list(call: Call): Answer {
    const { state = "open", head, base, sort, direction } = Object.fromEntries(call.query);
    const all = sort === "updated" && direction === "desc" ? this.latest() : this.pulls.toReversed();
    const matches = all
      .filter((pull) => state === "all" || pull.state === state)
      .filter((pull) => head === undefined || (head === `platform:${pull.branch}` && base === pull.base));
    return this.page(call, matches, (page) => page.map((pull) => this.simple(pull, call)));
  }

  private create(call: Call): Answer {
    const { head = "", base = "", title = "", body = "" } = call.body;
    if (this.isOpen(head)) return invalid(`A pull request already exists for platform:${head}.`);
    if (body.length > 65_536) return invalid("body is too long (maximum is 65536 characters)");
    if (title.length > 256) return invalid("title is too long (maximum is 256 characters)");
    return { status: 201, body: this.whole(this.add({ branch: head, base, title, body }), call) };
  }

  private accept(pull: StoredPull, { body }: Call): Answer {
    const style = (body.merge_method ?? "merge") as MergeStyle;
    if (body.sha !== pull.head) return { status: 409, body: { message: "Head branch was modified." } };
    if (!this.mayBypass && (this.hasQueue || this.needsReview)) {
      const rule = this.hasQueue
        ? "Changes must be made through the merge queue"
        : "At least 1 approving review is required";
      return { status: 405, body: { message: `Repository rule violations found\n\n${rule}` } };
    }
    if (!this.styles.includes(style) || this.ruledOut.includes(style)) {
      return { status: 405, body: { message: `${style} merges are not allowed on this repository.` } };
    }
    this.merge(pull, style);
    return { status: 200, body: { merged: true } satisfies Reply<"pull-request-merge-result"> };
  }

  private setStatus(commit: string, { body }: Call): Answer {
    if ((body.description ?? "").length > 140) return invalid("description is too long (maximum is 140 characters)");
    this.statusesOf(commit).set(body.context ?? "default", body.state ?? "");
    return { status: 201, body: { state: body.state } satisfies Reply<"status"> };
  }

  private combinedStatus(commit: string, call: Call): Answer {
    const all = [...this.statusesOf(commit)].map(([context, state]) => ({ context, state }));
    return this.page(call, all, (statuses): Reply<"combined-commit-status"> => ({ statuses, total_count: all.length }));
  }
}

function invalid(message: string): Answer {
  const body: Reply<"validation-error"> = { message: "Validation Failed", errors: [{ code: "custom", message }] };
  return { status: 422, body };
}
