import { expect, test } from "vitest";
import { lineLink, pullRequestLink } from "./links";

const PULL = { number: 7, branch: "fix/a#b", base: "main" };
const LINE = { commit: "abc", path: "my net/a#b.tf", line: 3 };

test.each([
  ["ssh://git@github.com/org/infra.git", null, "https://github.com/org/infra", "pull/7", "blob"],
  ["https://bot:secret@gitlab.com/a/b/c", null, "https://gitlab.com/a/b/c", "-/merge_requests/7", "-/blob"],
  [
    "ssh://alias/org/infra",
    { forge: "gitea", url: "https://git.example.com/org/infra.git" },
    "https://git.example.com/org/infra",
    "pulls/7",
    "src/commit",
  ],
] as const)("the pages of %s", (url, config, site, pull, file) => {
  expect(pullRequestLink(url, config, PULL).url).toBe(`${site}/${pull}`);
  expect(lineLink(url, config, LINE)).toBe(`${site}/${file}/abc/my%20net/a%23b.tf#L3`);
});

test.each(["https://git.example.com/org/infra", "javascript://github.com/a/b", "https://github.com/", ""])(
  "no link is guessed for %j",
  (url) => {
    expect(pullRequestLink(url, null, PULL)).toEqual({ label: "Pull request #7", url: null });
    expect(lineLink(url, null, LINE)).toBeNull();
  },
);

test("on plain Git a pull request is its branch's review page", () => {
  const config = {
    url: "/srv/infra.git",
    forge: "git",
    reviewUrl: "https://review.example.com/{base}...{branch}",
  } as const;
  expect(pullRequestLink(config.url, config, PULL).url).toBe("https://review.example.com/main...fix/a%23b");
});
