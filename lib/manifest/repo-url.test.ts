import fc from "fast-check";
import { expect, test } from "vitest";
import { repositoryKey, sameRepository } from "./repo-url";

const HTTPS = "https://git.example.com/team/fleet";

test.each([
  [HTTPS, "https://git.example.com/team/fleet.git"],
  [HTTPS, "HTTPS://Git.Example.COM:443/team/fleet.git/"],
  [HTTPS, "https://bot:p@ss@git.example.com/team/fleet"],
  [HTTPS, "ssh://git@git.example.com:22/team/fleet.git"],
  [HTTPS, "git@git.example.com:team/fleet.git"],
  ["ssh://ops@host/~/fleet", "ops@host:fleet"],
  ["ssh://git@[::1]/fleet", "http://[::1]/fleet"],
  ["https://github.com/Team/Fleet", "ssh://git@ssh.github.com:443/team/fleet.git"],
  ["https://org@dev.azure.com/org/project/_git/fleet", "git@ssh.dev.azure.com:v3/org/project/fleet"],
  ["/srv/git/fleet.git", "file:///srv/git/fleet.git/"],
  ["/srv/fleet", "/srv/fleet/.git"],
])("%s is %s", (a, b) => {
  expect(sameRepository(a, b)).toBe(true);
});

test.each([
  [HTTPS, "https://git.example.com/team/fleet-2"],
  [HTTPS, "https://git.example.com/Team/fleet"],
  [HTTPS, "https://git.example.com:8443/team/fleet"],
  [HTTPS, "ssh://git@git.example.com:443/team/fleet"],
  [HTTPS, "https://git.example.com@other.example/team/fleet"],
  [HTTPS, "https://other.example#@git.example.com/team/fleet"],
  [HTTPS, "https://other.example\\@git.example.com/team/fleet"],
  [HTTPS, "https://git.example.com/team/fleet/../other"],
  [HTTPS, "https://git.example.com/team/fleet?repo=other"],
  [HTTPS, "git.example.com/team/fleet"],
  [HTTPS, "oci://git.example.com/team/fleet"],
  ["ops@host:fleet", "dev@host:fleet"],
  ["ops@host:fleet", "ops@host:/fleet"],
  ["/srv/fleet", "/srv/fleet.git"],
  ["", ""],
])("%s is not %s", (a, b) => {
  expect(sameRepository(a, b)).toBe(false);
});

test("two addresses have one key exactly when host and path agree, and no key holds a password", () => {
  const repository = fc.record({
    host: fc.constantFrom("a.test", "b.test", "a.test.b"),
    path: fc.constantFrom("x", "X", "x/y", "x/y/z", "xgit"),
  });
  const spelled = fc
    .tuple(repository, fc.nat(3), fc.constantFrom("", ".git", "/"))
    .map(([{ host, path }, form, end]) => ({
      name: `${host} ${path}`,
      url:
        [`https://${host}/`, `https://bot:hunter2@${host.toUpperCase()}:443/`, `ssh://git@${host}/`, `git@${host}:`][
          form
        ] +
        path +
        end,
    }));
  fc.assert(
    fc.property(spelled, spelled, (a, b) => {
      expect(sameRepository(a.url, b.url)).toBe(a.name === b.name);
      expect(repositoryKey(a.url)).not.toContain("hunter2");
    }),
    { seed: 4, numRuns: 500 },
  );
});
