import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { afterAll, afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { startGitea, type Gitea } from "@/e2e/harness/gitea";
import { missing } from "@/e2e/harness/programs";
import { listen } from "./testing/listen";
import { addFile, COMMITTER, git, openMirror, Origin, repositoryConfig, temporaryFolder } from "./testing/origin";

const token = "token-9d41c7";
const basic = btoa(`oauth2:${token}`);

afterEach(() => void vi.unstubAllEnvs());

function sshKey(): { privateKey: string; publicKey: string } {
  const path = join(temporaryFolder(), "key");
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path]);
  return { privateKey: readFileSync(path, "utf8").trim(), publicKey: readFileSync(`${path}.pub`, "utf8").trim() };
}

function everythingIn(folder: string): string {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1")).join("\n");
}

function useHome(gitConfig: string): string {
  const home = temporaryFolder();
  writeFileSync(join(home, ".gitconfig"), gitConfig);
  vi.stubEnv("HOME", home);
  vi.stubEnv("GIT_CONFIG_GLOBAL", undefined);
  return home;
}

describe("a token", () => {
  test("is in no command line or error, even when the host echoes it", async ({ skip }) => {
    const reason = missing("ps");
    if (reason) skip(reason);
    let commands = "";
    const url = await listen((request, response) => {
      commands = execFileSync("ps", ["-A", "-ww", "-o", "args"], { encoding: "utf8" });
      response.writeHead(500, { "content-type": "text/plain" }).end(`${request.headers.authorization} is ${token}`);
    });
    const repository = openMirror(repositoryConfig({ url: `${url}/o/r.git`, token }));
    const error = inspect(await repository.fetch().catch((thrown: unknown) => thrown));

    expect(error).toContain("remote: Basic *** is ***");
    expect(commands.includes(`${url}/o/r.git`)).toBe(true);
    expect([token, basic].filter((secret) => (error + commands).includes(secret))).toEqual([]);
  });

  test("follows no redirect, whatever the user's config says", async () => {
    const reached = vi.fn();
    const elsewhere = await listen((_, response) => response.end(reached()));
    const url = await listen((request, response) =>
      response.writeHead(302, { location: elsewhere + request.url }).end(),
    );
    useHome(`[http "${url}"]\nfollowRedirects = true\n`);
    const repository = openMirror(repositoryConfig({ url: `${url}/o/r.git`, token }), { ambient: true });
    await expect(repository.fetch()).rejects.toThrow("set `url` to the new address");
    expect(reached).not.toHaveBeenCalled();
  });
});

test("the user's config applies in local mode alone, and their hooks never run", async () => {
  const origin = new Origin();
  const home = useHome(`[url "${origin.root}/"]\ninsteadOf = /nowhere/\n[core]\nhooksPath = ~/hooks\n`);
  mkdirSync(join(home, "hooks"));
  writeFileSync(join(home, "hooks", "reference-transaction"), '#!/bin/sh\ntouch "$HOME/ran"\n', { mode: 0o755 });
  vi.stubEnv("GIT_OBJECT_DIRECTORY", "/nowhere");
  const config = repositoryConfig({ url: "/nowhere/platform.git" });

  await expect(openMirror(config).fetch()).rejects.toThrow("does not appear to be a git repository");
  const local = openMirror(config, { ambient: true });
  expect(await local.readFile("main", "stack.yaml")).not.toBeNull();
  expect(existsSync(join(home, "ran"))).toBe(false);
});

test.each([
  ["ext::true", "is not a repository address"],
  ["ftp://user:secret@127.0.0.1/r", "ftp://127.0.0.1/r is not a repository address"],
  ["--upload-pack=true", "does not appear to be a git repository"],
  ["git@127.0.0.1:o/r.git", "Give it ssh.privateKey"],
])("the address %s is refused", async (url, cause) => {
  await expect(openMirror(repositoryConfig({ url })).fetch()).rejects.toThrow(cause);
});

test("commits are signed with the given key", async ({ skip }) => {
  const reason = missing("ssh-keygen");
  if (reason) skip(reason);
  const origin = new Origin();
  const { privateKey, publicKey } = sshKey();
  const signingKey = privateKey.replaceAll("\n", "\r\n");
  const repository = origin.open({ config: repositoryConfig({ url: origin.bare, signingKey }) });
  await repository.push(await addFile(repository, origin.first, "a"), "main", origin.first);

  const signers = join(origin.root, "signers");
  writeFileSync(signers, `${COMMITTER.email} ${publicKey}\n`);
  const verdict = git(origin.bare, "-c", `gpg.ssh.allowedSignersFile=${signers}`, "log", "-1", "--format=%G? %GS");
  expect(verdict).toBe(`G ${COMMITTER.email}`);
});

describe("against a real Gitea", () => {
  let gitea: Gitea;
  beforeEach(async ({ skip }) => {
    const reason = missing("gitea", "ssh", "ssh-keygen");
    if (reason) skip(reason);
    gitea ??= await startGitea({ ssh: true });
  });
  afterAll(() => gitea?.stop());

  test("a token pushes over HTTP and stays off the disk, and a protected branch declines", async () => {
    const remote = await gitea.createRepository("http", { a: "a" });
    const directory = temporaryFolder();
    const repository = openMirror(repositoryConfig({ url: remote.url, token: gitea.token }), { directory });
    const commit = await addFile(repository, "main", "b");
    expect(await repository.push(commit, "topic", null)).toEqual({ ok: true });
    expect(await repository.has("1".repeat(40))).toBe(false);
    expect(everythingIn(directory)).not.toMatch(new RegExp(`${gitea.token}|Authorization`));

    await gitea.api("POST", `${remote.path}/branch_protections`, { rule_name: "main" });
    const declined = await repository.push(commit, "main", await repository.head("main"));
    expect(declined).toMatchObject({ cause: "declined", message: expect.stringContaining("protected branch main") });
    const refused = openMirror(repositoryConfig({ url: remote.url, token }));
    await expect(refused.fetch()).rejects.toThrow("Check that the token is valid");
  });

  test("local mode uses the user's credential helper", async () => {
    const { url } = await gitea.createRepository("local", { a: "a" });
    const home = useHome("[credential]\nhelper = store\n");
    writeFileSync(join(home, ".git-credentials"), `${gitea.url.replace("//", `//countersign:${gitea.token}@`)}\n`);
    await expect(openMirror(repositoryConfig({ url })).fetch()).rejects.toMatchObject({ code: "git" });
    expect(await openMirror(repositoryConfig({ url }), { ambient: true }).readFile("main", "a")).toBe("a");
  });

  test("SSH needs the right key and a known host", async () => {
    const remote = await gitea.createRepository("ssh", { a: "a" });
    const [ours, other] = [sshKey(), sshKey()];
    await gitea.api("POST", `${remote.path}/keys`, { title: "deploy", key: ours.publicKey, read_only: false });
    const hostKey = readFileSync(join(gitea.folder, "ssh", "host.pub"), "utf8");
    const directory = temporaryFolder();
    const open = (privateKey: string, knownKey: string) => {
      const knownHosts = join(temporaryFolder(), "known hosts");
      writeFileSync(knownHosts, `[127.0.0.1]:${gitea.sshPort} ${knownKey}\n`);
      return openMirror(repositoryConfig({ url: remote.sshUrl, ssh: { privateKey, knownHosts } }), { directory });
    };

    await expect(open(ours.privateKey, other.publicKey).fetch()).rejects.toThrow("put it into the known hosts file");
    await expect(open(other.privateKey, hostKey).fetch()).rejects.toThrow("Check that the SSH key");
    const repository = open(ours.privateKey, hostKey);
    const commit = await addFile(repository, "main", "b");
    expect(await repository.push(commit, "topic", null)).toEqual({ ok: true });
    expect(git(remote.bare, "rev-parse", "topic")).toBe(commit);
    expect(everythingIn(directory)).not.toContain("PRIVATE KEY");
  });
});
