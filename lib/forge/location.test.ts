import { expect, test } from "vitest";
import type { RepositoryConfig } from "@/lib/config/schema";
import { repositoryConfig } from "@/lib/git/testing/origin";
import { locate } from "./location";

test.each<[RepositoryConfig["forge"], string, string, string, string]>([
  ["github", "https://github.com/o/r.git/", "https://api.github.com", "o/r", "https://github.com/o/r"],
  ["github", "git@github.com:o/r.js.git", "https://api.github.com", "o/r.js", "https://github.com/o/r.js"],
  ["github", "ssh://git@ssh.github.com:443/o/r", "https://api.github.com", "o/r", "https://github.com/o/r"],
  ["github", "https://corp.ghe.com/o/r", "https://api.corp.ghe.com", "o/r", "https://corp.ghe.com/o/r"],
  ["github", "https://git.test:8443/o/r", "https://git.test:8443/api/v3", "o/r", "https://git.test:8443/o/r"],
  ["gitlab", "git@gitlab.com:g/s/r.git", "https://gitlab.com/api/v4", "g/s/r", "https://gitlab.com/g/s/r"],
  ["gitea", "http://git.test/tea/o/r.git", "http://git.test/tea/api/v1", "o/r", "http://git.test/tea/o/r"],
])("%s at %s", (forge, url, apiUrl, project, webUrl) => {
  expect(locate(repositoryConfig({ forge, url }))).toEqual({ apiUrl, project, webUrl });
});

test.each(["https://git.test/lab/g/r.git", "ssh://git@ssh.test:2222/g/r.git"])(
  "apiUrl tells where %s is served",
  (url) => {
    expect(locate(repositoryConfig({ forge: "gitlab", url, apiUrl: "https://git.test/lab/api/v4/" }))).toEqual({
      apiUrl: "https://git.test/lab/api/v4",
      project: "g/r",
      webUrl: "https://git.test/lab/g/r",
    });
  },
);

test.each(["/srv/infra.git", "https://github.com/o"])("%s names no hosted repository", (url) => {
  expect(() => locate(repositoryConfig({ forge: "github", url }))).toThrow("Give its clone URL");
});
