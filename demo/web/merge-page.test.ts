import { get } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createRepository, git, readFiles, readRefs } from "@/demo/git";
import { commit, scratch } from "@/demo/testing/scratch";
import { startMergePage } from "./merge-page";

const home = "http://127.0.0.1:3000";

async function start() {
  const dir = scratch();
  await createRepository(dir, "r.git");
  const repository = join(dir, "r.git");
  await commit(repository, { "a.yaml": "old\n", "b.yaml": "old\n" });
  const page = await startMergePage({ repository, home });
  onTestFinished(page.stop);

  async function propose(branch: string, file: string, text = "new\n", message?: string) {
    await git(repository, "branch", branch, "main");
    await commit(repository, { [file]: text }, branch, message);
    const url = `${page.url}/merge?branch=${encodeURIComponent(branch)}`;
    const head = await git(repository, "rev-parse", branch);
    const press = (action: string, headers: Record<string, string> = { origin: page.url }) =>
      fetch(url, { method: "POST", headers, body: new URLSearchParams({ action, head }) });
    return { url, press };
  }
  return { repository, page, propose };
}

test("shows a branch's text as text", async () => {
  const { propose } = await start();
  const { url } = await propose("x/<b>", "<i>.yaml", "<script>1</script>\n", 'Say <img src="x">\n\n<u>why</u>');
  const html = await (await fetch(url)).text();
  expect(html).toContain("<ins>+&#60;script&#62;1&#60;/script&#62;</ins>");
  expect(html).not.toMatch(/<(script|img|b|i|u)\b/);
});

test("merges two branches at once, each once, and leads back to the plan", async () => {
  const { repository, propose } = await start();
  const first = await propose("one", "a.yaml", "new\n", `Approve\n\nPlan: ${home}/plans/abc`);
  const second = await propose("two", "b.yaml");
  const [reply] = await Promise.all([first.press("merge"), second.press("merge"), first.press("merge")]);
  expect(await reply.text()).toContain(`href="${home}/plans/abc">Back to Countersign`);
  expect(await readFiles(repository, "main")).toEqual({ "a.yaml": "new\n", "b.yaml": "new\n" });
  expect(await git(repository, "rev-list", "--count", "--merges", "main")).toBe("2");
});

test("closing deletes the branch alone", async () => {
  const { repository, propose } = await start();
  const before = await readRefs(repository);
  const { url, press } = await propose("one", "a.yaml");
  expect((await press("close")).status).toBe(200);
  expect(await readRefs(repository)).toEqual(before);
  expect((await fetch(url)).status).toBe(404);
});

test.each([
  { what: "a post from another site", status: 403, headers: { origin: "http://127.0.0.1:1" } },
  { what: "a post with no origin", status: 403, headers: {} as Record<string, string> },
  { what: "a branch that moved", status: 409, moved: "one" },
  { what: "a conflict", status: 409, moved: "main" },
])("refuses $what, and leaves Git alone", async ({ status, headers, moved }) => {
  const { repository, propose } = await start();
  const { press } = await propose("one", "a.yaml");
  if (moved) await commit(repository, { "a.yaml": "other\n" }, moved);
  const before = await readRefs(repository);
  expect((await press("merge", headers)).status).toBe(status);
  expect(await readRefs(repository)).toEqual(before);
});

test("answers to no other host name, and to no name that isn't a proposed branch", async () => {
  const { page } = await start();
  const reply = new Promise((resolve) => get(page.url, { headers: { host: "other.example" } }, resolve));
  expect(await reply).toMatchObject({ statusCode: 403 });
  for (const branch of ["main", "--all", ""])
    expect((await fetch(`${page.url}/merge?branch=${branch}`)).status).toBe(404);
});
