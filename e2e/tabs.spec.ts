import { type Browser, expect, type Page, test } from "@playwright/test";
import { noTraffic, Tab } from "@/bench/fleet/tab";
import { type PlanServer, recordedPlan, servePlans, stackThatPlans } from "@/bench/plan-server";
import { READER_HEADER, sharedRefresh } from "@/lib/live";
import { signInAs } from "./harness/demo";

let server: PlanServer;
let approver: Page;
let viewer: Page;
const errors: string[] = [];

async function signedIn(browser: Browser, role: string): Promise<Page> {
  const page = await (await browser.newContext({ baseURL: server.url })).newPage();
  page.on("pageerror", (error) => errors.push(error.message));
  await page.goto("/doctor");
  await signInAs(page, role);
  return page;
}

test.describe.configure({ mode: "serial" });
test.beforeAll(async ({ browser }) => {
  const plan = recordedPlan("vault-destroy/tofu.txt");
  server = await servePlans(["first", "second"].map((name) => stackThatPlans(name, plan)));
  for (const name of ["first", "second"]) await server.planId(name);
  [approver, viewer] = [await signedIn(browser, "Approver"), await signedIn(browser, "Viewer")];
});
test.afterEach(() => expect(errors).toEqual([]));
test.afterAll(async () => {
  for (const page of [approver, viewer]) await page?.context().close();
  await server?.stop();
});

const open = (page: Page, path: string) => Promise.all([page.waitForResponse("**/api/v1/events*"), page.goto(path)]);
const cookieOf = async (page: Page) =>
  (await page.context().cookies()).map(({ name, value }) => `${name}=${value}`).join("; ");

async function send(method: string, stack: string, path: string, body: object = {}): Promise<void> {
  const headers = { authorization: `Bearer ${server.tokens.approver}`, "content-type": "application/json" };
  const url = `${server.url}/api/v1/plans/${await server.planId(stack)}/${path}`;
  const answer = await fetch(url, { method, headers, body: JSON.stringify(body) });
  expect(answer.ok, await answer.text()).toBe(true);
}

test("two readers of a list get one render of a change, which names neither, and each keeps their name and theme", async () => {
  const pages = [approver, viewer];
  for (const page of pages) {
    await open(page, "/stacks");
    await page.getByRole("button", { name: "Switch between light and dark" }).click();
    await open(page, "/stacks");
  }
  const headers = await Promise.all(pages.map((page) => page.getByRole("banner").innerText()));
  const answers = pages.map(async (page) => (await page.waitForResponse(/\/stacks\?_rsc/)).text());
  await send("POST", "first", "rejection", { reason: "Not today" });
  const [one, other] = await Promise.all(answers);
  expect(one).toBe(other);
  expect(one).toContain('"reader":null');
  for (const [index, page] of pages.entries()) {
    await expect(page.getByRole("listitem").filter({ hasText: "first" })).toContainText("Rejected");
    expect(await page.getByRole("banner").innerText()).toBe(headers[index]);
    await expect(page.locator("html")).toHaveAttribute("data-theme", "dark");
  }

  // Knowing a version gives nothing to someone with other rights.
  const version = /"version":"(\w+)"/.exec(one!)![1]!;
  const outsider = { authorization: `Bearer ${server.tokens.paymentsApprover}`, rsc: "1" };
  const ask = async (more = {}) =>
    (await fetch(`${server.url}/stacks?_rsc`, { headers: { ...outsider, ...more } })).text();
  const username = /"username":"(.*?)"/.exec(await ask())![1]!;
  expect(await ask(sharedRefresh(version, username))).not.toContain("second");
});

for (const path of [
  "/",
  "/approve",
  "/audit",
  "/set-up",
  "/fleet",
  "/fleet/revisions",
  "/fleet/graph",
  "/fleet/scorecard",
]) {
  test(`${path} can be rendered for no one reader`, async () => {
    const headers = { authorization: `Bearer ${server.tokens.approver}`, rsc: "1" };
    const ask = async (more = {}) =>
      (await fetch(`${server.url}${path}?_rsc`, { headers: { ...headers, ...more } })).text();
    await expect(async () => {
      const own = await ask();
      const [version, username] = [/"version":"(\w+)"/, /"reader":\{.*?"username":"(.*?)"/].map(
        (part) => part.exec(own)![1]!,
      );
      expect(await ask(sharedRefresh(version!, username!))).toContain('"reader":null');
    }).toPass({ timeout: 30_000 });
  });
}

test("a list that comes back from the browser's history catches up", async () => {
  await open(approver, "/stacks");
  await expect(approver.getByRole("listitem").filter({ hasText: "first" })).toContainText("Rejected");
  await approver.getByRole("link", { name: /second/ }).click();
  await expect(approver.getByRole("heading", { level: 1 })).toContainText("second");
  await send("DELETE", "first", "rejection");
  await approver.goBack();
  await expect(approver.getByRole("listitem").filter({ hasText: "first" })).not.toContainText("Rejected");
});

test("the benchmark's stand-in makes the calls that a tab makes for a change", async () => {
  const cookie = await cookieOf(approver);
  for (const [path, method] of [
    ["/", "POST"],
    [`/plans/${await server.planId("second")}`, "DELETE"],
  ] as const) {
    const [real, played] = [new Set<string>(), new Set<string>()];
    const nameOf = (url: string, headers: Record<string, string>) =>
      `${new URL(url, server.url).pathname} ${headers[READER_HEADER] ?? ""}`;
    const tab = new (class extends Tab {
      override call(...[url, headers = {}, times]: Parameters<Tab["call"]>): Promise<string> {
        played.add(nameOf(url, headers));
        return super.call(url, headers, times);
      }
    })(server.url, { headers: { cookie } }, noTraffic());
    await tab.open(path);
    await open(approver, path);
    if (path !== "/") {
      await expect(approver.getByRole("button", { name: "Reopen" })).toBeVisible();
      await expect(approver.getByText("Move second to version").first()).toBeVisible();
    }
    played.clear();
    approver.on("request", (request) => {
      // A plan that can be decided on again is previewed, which is no part of a refresh. Nor is what comes into view.
      if (
        request.resourceType() === "fetch" &&
        !/\/(preview|causes)\b/.test(request.url()) &&
        !request.headers()["next-router-prefetch"]
      )
        real.add(nameOf(request.url(), request.headers()));
    });
    await send(method, "second", "rejection", method === "POST" ? { reason: "Not today" } : {});
    await expect(
      path === "/" ? approver.getByText("Not today") : approver.getByRole("button", { name: "Reject" }),
    ).toBeVisible();
    await expect.poll(() => [...real].filter((call) => !played.has(call))).toEqual([]);
    expect(real.size).toBeGreaterThan(0);
    approver.removeAllListeners("request");
    tab.close();
  }
});

test.describe("before the scripts have loaded", () => {
  let load: () => void;
  test.beforeEach(async () => {
    const loading = new Promise<void>((resolve) => (load = resolve));
    await approver.route("**/_next/static/**/*.js", (route) => loading.then(() => route.continue()));
    await approver.goto(`/plans/${await server.planId("first")}`, { waitUntil: "commit" });
    await expect(approver.getByRole("article").nth(2)).toBeVisible();
  });
  test.afterEach(() => approver.unrouteAll({ behavior: "wait" }));
  const current = () => approver.locator("article[aria-current]");

  test("j and k move at once, and the page goes on from there", async () => {
    const [, second, third] = await approver.getByRole("article").all();
    await approver.keyboard.type("jjjk");
    await expect(current()).toHaveAccessibleName((await second!.getAttribute("aria-label"))!);
    load();
    await approver.keyboard.press("j");
    await expect(third!).toBeFocused();
    await expect(current()).toHaveCount(1);
    await expect(approver.locator("[data-early]")).toHaveCount(0);
  });

  test("a search is typed into its field, and not taken for shortcuts", async () => {
    await approver.keyboard.type("/vault_mountx");
    await approver.keyboard.press("Backspace");
    load();
    await expect(approver.getByRole("searchbox")).toHaveValue("vault_mount");
    await expect(approver.getByText(/^0 of \d+ viewed/)).toBeVisible();
  });

  test("a click opens the palette, with what was typed after it", async () => {
    await approver.getByRole("button", { name: "Go to anything" }).click();
    await approver.keyboard.type("second");
    load();
    await expect(approver.getByRole("dialog").getByRole("combobox")).toHaveValue("second");
  });
});

test("scripts are sent as the build packed them", async () => {
  const path = /\/_next\/static\/[^"]+\.js/.exec(await (await approver.request.get("/")).text())![0];
  const [packed, plain] = await Promise.all(
    ["br", "identity"].map((encoding) => fetch(server.url + path, { headers: { "accept-encoding": encoding } })),
  );
  expect([packed, plain].map((answer) => answer!.headers.get("content-encoding"))).toEqual(["br", null]);
  expect(await packed!.text()).toBe(await plain!.text());
});
