import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { MAX_FILE_BYTES } from "./files";
import { Mirror } from "./mirror";
import { addFile, APPROVER, git, mirrored, Origin } from "./testing/origin";

const ABSENT = "1".repeat(40);

describe("branches", () => {
  test("are mirrored on first use, and follow pushes, rewrites and removals", async () => {
    const { origin, repository } = mirrored();
    git(origin.bare, "branch", "topic");
    expect(await repository.head("topic")).toBe(origin.first);
    expect(await repository.defaultBranch()).toBe("main");

    git(origin.clone, "commit", "--amend", "--message", "Rewritten");
    const rewritten = origin.commit({});
    git(origin.bare, "branch", "--move", "topic", "topic/nested");
    expect(await repository.head("main")).toBe(origin.first);
    await repository.fetch();
    const heads = await Promise.all(["main", "topic", "topic/nested", "main~1", "--all"].map(repository.head));
    expect(heads).toEqual([rewritten, null, origin.first, null, null]);
  });

  test("a commit that was missing is found once it is pushed, and git is asked for it no more", async () => {
    const { origin, repository } = mirrored();
    git(origin.clone, "commit", "--allow-empty", "--message", "Later");
    const later = git(origin.clone, "rev-parse", "HEAD");
    expect(await repository.has(later)).toBe(false);
    origin.commit({});
    expect(await repository.has(later)).toBe(true);
    const runs = vi.spyOn(Mirror.prototype, "attempt");
    expect([await repository.has(later), runs.mock.calls]).toEqual([true, []]);
    runs.mockRestore();
  });

  test("a fetch sees what was pushed while an earlier one ran", async () => {
    const { origin, repository } = mirrored();
    for (let round = 0; round < 4; round++) {
      const earlier = repository.fetch();
      await new Promise((resolve) => setTimeout(resolve, round * 8));
      const pushed = origin.commit({});
      await repository.fetch();
      expect(await repository.head("main")).toBe(pushed);
      await earlier;
    }
  });

  test("a commit that no branch leads to is asked for", async () => {
    const { origin, repository } = mirrored();
    await repository.fetch();
    git(origin.clone, "commit", "--allow-empty", "--message", "Tagged only");
    git(origin.clone, "push", "origin", "HEAD:refs/tags/v1");
    const asked = [git(origin.clone, "rev-parse", "HEAD"), ABSENT, "--upload-pack=false", "main:other"];
    expect(await Promise.all(asked.map(repository.has))).toEqual([true, false, false, false]);
  });
});

describe("pushing", () => {
  test("moves a branch only from where the caller saw it, and can be repeated", async () => {
    const { origin, repository } = mirrored();
    const one = await addFile(repository, origin.first, "one");
    const two = await addFile(repository, origin.first, "two");

    expect(await repository.push(one, "-f", null)).toEqual({ ok: true });
    expect(await repository.push(one, "-f", null)).toEqual({ ok: true });
    expect(await repository.push(two, "-f", null)).toMatchObject({ cause: "moved" });
    expect(await repository.push(two, "-f", origin.first)).toMatchObject({ cause: "moved" });
    expect(await repository.push(two, "-f", one)).toEqual({ ok: true });
    expect([await repository.head("-f"), git(origin.bare, "rev-parse", "refs/heads/-f")]).toEqual([two, two]);

    await repository.deleteBranch("-f");
    await repository.deleteBranch("-f");
    expect([await repository.head("-f"), git(origin.bare, "branch")]).toEqual([null, "* main"]);
  });

  test("tells a hook's refusal from a race lost on the server", async () => {
    const { origin, repository } = mirrored();
    const later = origin.commit({});
    const commit = await addFile(repository, later, "one");

    origin.hook("pre-receive", "echo 'main is protected' >&2; exit 1");
    const declined = await repository.push(commit, "main", later);
    expect(declined).toMatchObject({ cause: "declined", message: expect.stringContaining("main is protected") });

    origin.hook("pre-receive", `unset GIT_QUARANTINE_PATH; git update-ref refs/heads/main ${origin.first}`);
    expect(await repository.push(commit, "main", later)).toMatchObject({ cause: "moved" });
  });

  test.each(["a:main", "a b", "*", "../main", ""])("refuses the branch name %j", async (branch) => {
    const origin = new Origin();
    await expect(origin.open().push(origin.first, branch, null)).rejects.toMatchObject({ code: "git" });
  });

  test("twenty callers at once each land their branch, and one wins the race for main", async () => {
    const { origin, repository } = mirrored();
    const won = await Promise.all(
      Array.from({ length: 20 }, async (_, caller) => {
        await repository.fetch();
        await repository.tree(origin.first);
        const commit = await addFile(repository, origin.first, `stack-${caller}.yaml`);
        expect(await repository.push(commit, `approve/${caller}`, null)).toEqual({ ok: true });
        expect(await repository.head(`approve/${caller}`)).toBe(commit);
        return (await repository.push(commit, "main", origin.first)).ok;
      }),
    );
    expect(won.filter(Boolean)).toHaveLength(1);
    expect(git(origin.bare, "branch").split("\n")).toHaveLength(21);
  });
});

describe("reading", () => {
  test("a tree lists every entry, and holds the manifests byte for byte", async () => {
    const texts = {
      'apps/ü "x"\n.yaml': "\uFEFFa: ü\r\n",
      "apps/Kustomization": "resources: []",
      "b.yml": "",
      "c.json": "{}",
      ".sourceignore": "*.md",
      "vars.env": "A=1",
      "main.tf": "locals {}",
    };
    const unread = {
      "notes.md": "Text",
      "latin.yaml": Buffer.from([0xe4]),
      "big.json": "1".repeat(MAX_FILE_BYTES + 1),
    };
    const { origin, repository } = mirrored({ ...texts, ...unread });
    symlinkSync("../outside", join(origin.clone, "link"));
    git(origin.clone, "clone", origin.bare, "module");
    const commit = origin.commit({});
    const tree = await repository.tree(commit);

    const files = Object.keys({ ...texts, ...unread }).map((path) => [path, "file"]);
    expect(Object.fromEntries(tree.entries)).toEqual({
      ...Object.fromEntries(files),
      link: "symlink",
      module: "submodule",
    });
    expect(Object.keys(texts).map(tree.read)).toEqual(Object.values(texts));
    expect(Object.keys(unread).map(tree.read)).toEqual([undefined, undefined, undefined]);
    expect(tree.read("link")).toBe("../outside");

    const paths = ["./main.tf", "latin.yaml", "big.json", "apps", "link", "*.tf", "../main.tf"];
    const read = await Promise.all(paths.map((path) => repository.readFile(commit, path)));
    expect(read).toEqual(["locals {}", null, null, null, null, null, null]);
  });

  test("history is searched by path, by message and by ancestry", async () => {
    const { origin, repository } = mirrored();
    const code = origin.commit({ "infra/main.tf": "a\n" }, "Add code\n\nCountersign-Plan: a.c");
    const notes = origin.commit({ "--notes": "b\n" }, "Add notes\n\nCountersign-Plan: abc");
    const log = (from: string | null, paths: string[], limit = 9) => repository.log({ from, to: notes, paths, limit });

    expect(await log(origin.first, ["./infra/"])).toEqual([
      {
        sha: code,
        coAuthors: [],
        author: { name: "Developer", email: "developer@example.com" },
        date: new Date(git(origin.bare, "log", "-1", "--format=%aI", code)).toISOString(),
        subject: "Add code",
      },
    ]);
    expect((await log(null, ["./"], 2)).map(({ sha }) => sha)).toEqual([notes, code]);
    expect((await log(null, ["--notes"])).map(({ sha }) => sha)).toEqual([notes]);
    expect(await log(notes, [])).toEqual([]);
    await expect(log("--output=x", [])).rejects.toMatchObject({ code: "git" });

    expect(await repository.changedPaths(origin.first, notes)).toEqual(["--notes", "infra/main.tf"]);
    const mentioning = (text: string, to: string) =>
      repository.mentioning(text, { from: null, to, paths: [], limit: 1 });
    expect(await mentioning("Plan: a.c", notes)).toMatchObject([{ sha: code }]);
    expect(await mentioning("Plan: abc", code)).toEqual([]);
    expect(await repository.isAncestor(code, notes)).toBe(true);
    expect(await repository.isAncestor(notes, code)).toBe(false);
    expect(await repository.isAncestor(ABSENT, code)).toBe(false);
    await expect(repository.isAncestor(code, ABSENT)).rejects.toMatchObject({ code: "git" });
  });

  test("commits are found by a line that they add or remove, with their parents and co-authors", async () => {
    const origin = new Origin({ a: "plan-aXb\n" });
    const added = origin.commit({ a: "plan-a.b+\n" }, "Add\n\nCo-authored-by: Web team <web@example.com>\n\n* More");
    const other = origin.commit({ b: "plan-a.b+\n" });
    const removed = origin.commit({ a: "\n" });
    const found = await origin.open().changesTo("plan-a.b+", { from: null, to: removed, paths: ["a"], limit: 9 });
    expect(found).toMatchObject([
      { sha: removed, parents: [other], coAuthors: [] },
      { sha: added, parents: [origin.first], coAuthors: [{ name: "Web team", email: "web@example.com" }] },
    ]);
  });
});

describe("committing", () => {
  test("adds, changes and removes files, and keeps bytes and modes", async () => {
    const { origin, repository } = mirrored({ "run.sh": "old\n", gone: "x", ".gitattributes": "*.yaml text eol=lf\n" });
    chmodSync(join(origin.clone, "run.sh"), 0o755);
    const parent = origin.commit({});
    const edits = [
      { path: "run.sh", before: "old\n", after: "new\n" },
      { path: "gone", before: "x", after: null },
      { path: "-new/ü.yaml", before: null, after: "\uFEFFa\r\nb" },
    ];
    const commit = await repository.commit({ parent, edits, message: "--amend\n\n# kept", author: APPROVER });
    expect(git(origin.bare, "rev-parse", "main")).toBe(parent);
    await repository.push(commit, "main", parent);

    expect(git(origin.bare, "log", "-1", "--format=%an <%ae>|%cn|%P|%B")).toBe(
      `Approver <approver@example.com>|Countersign|${parent}|--amend\n\n# kept`,
    );
    expect(git(origin.bare, "ls-tree", "-r", "--format=%(objectmode) %(objectsize)", "main")).toBe(
      "100644 7\n100644 19\n100755 4",
    );
  });

  test.each([
    { given: { name: "Zoë 运维 $(id)", email: "a+b@example.com" }, written: "Zoë 运维 $(id) <a+b@example.com>" },
    { given: { name: "A <b@c>\ncommitter X", email: "a@b>\0\n" }, written: "A b@c committer X <a@b>" },
    { given: { name: " ., ", email: "a@example.com" }, written: "a@example.com <a@example.com>" },
    { given: { name: "", email: "" }, written: "unknown <>" },
  ])("writes the author $written", async ({ given, written }) => {
    const { origin, repository } = mirrored();
    const commit = await repository.commit({ parent: origin.first, edits: [], message: "Empty", author: given });
    await repository.push(commit, "main", origin.first);
    expect(git(origin.bare, "log", "-1", "--format=%an <%ae>")).toBe(written);
    git(origin.bare, "fsck", "--strict");
  });

  test("refuses an edit that is stale, leaves the tree or would remove something else", async () => {
    const { origin, repository } = mirrored({ "dir/a.yaml": "a" });
    symlinkSync("dir", join(origin.clone, "link"));
    const parent = origin.commit({});
    const cases: [path: string, before: string | null, cause: string][] = [
      ["dir/a.yaml", "other", "not the file"],
      ["dir/a.yaml", null, "not the file"],
      ["link", "dir", "is a symlink"],
      ["link/a.yaml", null, '"link" is in its way'],
      ["dir", null, '"dir/a.yaml" is in its way'],
      [".git/config", null, "Git forbids"],
      ["../a", null, "no path in the repository"],
      ["/etc/a", null, "no path in the repository"],
    ];
    for (const [path, before, cause] of cases) {
      const edits = [{ path, before, after: "new" }];
      await expect(repository.commit({ parent, edits, message: "Edit", author: APPROVER })).rejects.toThrow(cause);
    }
  });
});
