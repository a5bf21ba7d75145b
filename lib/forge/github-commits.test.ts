import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { addFile, APPROVER, COMMITTER, git, openMirror, repositoryConfig } from "@/lib/git/testing/origin";
import { hostCommitter } from "./open";
import { APP, installApp } from "./testing/app";
import { GitHubStandIn } from "./testing/github";

async function asApp() {
  const host = new GitHubStandIn();
  const config = { ...(await host.start()).config, token: undefined, app: APP };
  installApp(host);
  const repository = openMirror(repositoryConfig({ url: host.origin.bare }), { onHost: hostCommitter(config) });
  return { host, config, repository, run: (...args: string[]) => git(host.origin.bare, ...args) };
}

test("an App's commit is made and signed by GitHub, with the same bytes and modes, and credits the approver", async () => {
  const { host, repository, run } = await asApp();
  host.origin.commit({ "a/run.yaml": "old\n", gone: "x" });
  chmodSync(join(host.origin.clone, "a/run.yaml"), 0o755);
  const parent = host.origin.commit({});
  const edits = [
    { path: "a/run.yaml", before: "old\n", after: "\uFEFFnew: 运😀\r\n" },
    { path: "gone", before: "x", after: null },
    { path: "b/ü empty.yaml", before: null, after: "" },
  ];
  const made = await repository.commit({ parent, edits, message: "Approve\n\nCountersign-Plan: a", author: APPROVER });
  expect(await repository.push(made, "countersign/a", null)).toEqual({ ok: true });

  expect(run("cat-file", "commit", "countersign/a")).toMatch(
    /author countersign\[bot\][^]*gpgsig [^]*\n\nApprove\n\nCountersign-Plan: a\nCo-authored-by: Approver <approver@example.com>$/,
  );
  expect(run("ls-tree", "-rz", "--format=%(objectmode) %(objectsize)", made).split("\0")).toEqual([
    ...["100755 17", "100644 0", "100644 16", ""],
  ]);
});

test("it is fetched while a ref that is no branch leads to it, and a ref that stays behind stops nothing", async () => {
  const { host, repository, run } = await asApp();
  const refs = () => run("for-each-ref", "--format=%(refname)").split("\n");
  await addFile(repository, "main", "first.yaml");
  expect(refs()).toEqual(["refs/heads/main"]);

  const grant = host.intercept;
  host.intercept = (call) => (call.method === "DELETE" ? { status: 502 } : grant(call));
  await addFile(repository, "main", "second.yaml");
  expect(refs()).toEqual([expect.stringMatching(/^refs\/countersign\//), "refs/heads/main"]);
});

test("the first commit of a history is made there too, and our own has no co-author", async () => {
  const { repository, run } = await asApp();
  const edits = [{ path: "prod/approvals.yaml", before: null, after: "{}\n" }];
  const made = await repository.commit({ parent: null, edits, message: "Start", author: COMMITTER });
  expect([run("log", "--format=%cn:%P:%B", made), run("ls-tree", "-r", "--name-only", made)]).toEqual([
    "GitHub::Start",
    "prod/approvals.yaml",
  ]);
});

test.each<[string, string, object]>([
  ["approved.yaml", "/git/trees", { tree: [{ path: "approved.yaml", mode: "100644", content: "other\n" }] }],
  ["stack.yaml", "/git/trees", { base_tree: undefined }],
  ["its parent", "/git/commits", { parents: [] }],
  ["its message", "/git/commits", { message: "Other" }],
])("a commit that differs in %s is not used", async (what, path, change) => {
  const { host, repository } = await asApp();
  const grant = host.intercept;
  host.intercept = (call) => {
    if (call.path.endsWith(path)) Object.assign(call.body, change);
    return grant(call);
  };
  await expect(addFile(repository, "main", "approved.yaml")).rejects.toThrow(`differs from ours in ${what}.`);
});

test("a token, and an App that was given a key, commit by themselves", async () => {
  const { config } = await asApp();
  expect(hostCommitter({ ...config, signingKey: "key" })).toBeUndefined();
  expect(hostCommitter({ ...config, app: undefined, token: "token" })).toBeUndefined();
});
