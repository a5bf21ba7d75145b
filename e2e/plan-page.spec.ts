import { readFile } from "node:fs/promises";
import { type Cookie, expect, type Locator, type Page, request, test as base } from "@playwright/test";
import { type PlanServer, recordedPlan, servePlans, stackThatPlans } from "@/bench/plan-server";
import { accounts } from "@/demo/platform/accounts";
import { manyUpdates, oneLargeValue } from "@/lib/plan/testing/large-plans";
import { jsonUpdate, textUpdate } from "@/lib/plan/testing/plans";
import { COLOUR_RULES, violations } from "./harness/axe";

const policies = recordedPlan("vault-policies/tofu.txt");
const policiesLater = policies.replace("86400", "7200").replaceAll("auditors", "inspectors");
const RECORDED = ["every-action", "grafana-update", "vault-destroy", "text-traps", "many-alike", "secrets"];

/** The tools escape these in strings, but print a heredoc's lines as they are. */
const hostile = textUpdate(`
      ~ note = <<-EOT
          - <script>document.title = "run"</script>
          + safe\u202egnp.exe \u0007 <b id="injected">bold</b>
        EOT
      ~ blob = "${"a".repeat(5000)}1${"z".repeat(5000)}" -> "${"a".repeat(5000)}2${"z".repeat(5000)}"`).replace(
  "example_thing.main",
  'example_thing.main["<img src=x>\u202e"]',
);

/** Too long to come with its page. Its last 300 changes are alike, and destroy. */
const long = manyUpdates(400).replace(
  /Plan: .*/,
  Array.from(
    { length: 300 },
    (_, n) =>
      `  # example_old.o[${n}] will be destroyed\n  - resource "example_old" "o" {\n      - size = 1 -> null\n    }\n\n`,
  ).join("") + "Plan: 0 to add, 400 to change, 300 to destroy.",
);
const escaped = jsonUpdate({ before: { body: "x" }, after: { body: 'x {"title":"Gr\\u00f6\\u00dfe"}' } });

let server: PlanServer;
let session: Cookie[];

/** Through the real provider, without the pages: signing in has tests of its own. */
async function signIn(): Promise<Cookie[]> {
  const client = await request.newContext({ baseURL: server.url });
  const { csrfToken } = await (await client.get("/api/auth/csrf")).json();
  const chooser = await client.post("/api/auth/signin/oidc", { form: { csrfToken, callbackUrl: "/healthz" } });
  await client.post(chooser.url(), { form: { account: accounts.approver.email } });
  const { cookies } = await client.storageState();
  await client.dispose();
  return cookies;
}

base.beforeAll(async () => {
  const destroy = recordedPlan("vault-destroy/tofu.txt");
  server = await servePlans([
    ...RECORDED.map((name) => stackThatPlans(name, recordedPlan(`${name}/tofu.txt`))),
    stackThatPlans("findings", recordedPlan("../providers/aws-settings/tofu.json")),
    stackThatPlans("moved", recordedPlan("../pairing/ecs-env.json")),
    stackThatPlans("policies", policies),
    stackThatPlans("replanned", policies, policiesLater),
    stackThatPlans("secrets-json", recordedPlan("secrets/tofu.json")),
    stackThatPlans("large", recordedPlan("size-10mb/tofu.txt.gz")),
    stackThatPlans("long", long),
    stackThatPlans("huge-value", oneLargeValue(200_000)),
    stackThatPlans("escaped", escaped),
    stackThatPlans("hostile", hostile),
    stackThatPlans("cut-short", destroy.slice(0, destroy.indexOf("      - local "))),
    stackThatPlans(
      "unknown-text",
      destroy
        .replace("Plan: 1", "Something new will happen.\n\nPlan: 1")
        .replace("- disable_read        = false -> null", "% a new notation"),
    ),
  ]);
  session = await signIn();
});
base.afterAll(() => server?.stop());

const test = base.extend({
  // Any error that a page reports, a breach of its CSP included, fails the test.
  page: async ({ page, context }, use) => {
    await context.addCookies(session);
    await context.grantPermissions(["clipboard-read", "clipboard-write"]);
    const errors: string[] = [];
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (message) => {
      if (message.type() === "error" && !message.text().startsWith("Failed to load")) errors.push(message.text());
    });
    await use(page);
    expect(errors).toEqual([]);
  },
});

async function open(page: Page, stack: string, rest = ""): Promise<string> {
  const id = await server.planId(stack);
  await page.goto(`${server.url}/plans/${id}${rest}`);
  // The commits are fetched by the browser, so the page is live once they show.
  await expect(page.getByText(`Move ${stack} to version`).first()).toBeVisible();
  // The panel grows as it loads, and would move what is below it from under a click.
  await expect(page.getByRole("region", { name: "Approval" }).getByText(/Loading…|Finding the line/)).toHaveCount(0);
  return id;
}

const cards = (page: Page) => page.getByRole("article");
const card = (page: Page, address: string) =>
  cards(page).filter({ has: page.getByRole("heading", { name: address, exact: true }) });
const current = (page: Page) => page.locator("article[aria-current]");
const verdict = (page: Page) => page.getByRole("region", { name: "Verdict" });
const chip = (page: Page, name: RegExp) => page.getByRole("group", { name: "Filters" }).getByRole("button", { name });
const clipboard = (page: Page) => page.evaluate(() => navigator.clipboard.readText());
const headings = (within: Page | Locator) =>
  within.getByRole("heading", { level: 3 }).and(within.locator("article *, :scope:is(article) *"));

test("the first screen says which stack, what is destroyed, why, and offers the approval", async ({ page }) => {
  await open(page, "vault-destroy");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("production/platform/vault-destroy");
  await expect(verdict(page).getByRole("heading", { level: 2 })).toHaveText(
    "Destroys 2 resources and replaces 1, of which 3 hold data",
  );
  await expect(verdict(page).getByRole("listitem")).toHaveText([
    /vault_generic_secret\.billing_db.*Holds data/,
    /vault_mount\.legacy.*Holds data/,
    /vault_mount\.transit.*Holds data.*forced by type/,
  ]);
  await expect(page.getByText("Move vault-destroy to version 1", { exact: true })).toBeInViewport();
  await expect(page.getByRole("button", { name: /^Approve/ })).toBeInViewport();

  await verdict(page)
    .getByRole("listitem")
    .getByRole("link", { name: /transit/ })
    .click();
  await expect(current(page).locator(".line", { hasText: "forces replacement" })).toHaveText(/type = "transit" → "kv"/);
  await expect(headings(current(page))).toBeInViewport();
});

test("the page opens on what is destroyed, and a data source's unknown values fold", async ({ page }) => {
  await open(page, "every-action");
  await expect(cards(page).first()).toHaveAccessibleName("Destroy terraform_data.deleted");
  const read = card(page, "data.local_file.later");
  await expect(read.getByRole("button", { name: /^Show \d+ values known after apply/ }).first()).toBeVisible();
  await expect(read.locator(".line", { hasText: "content_md5" })).toHaveCount(0);
  await page.evaluate(() => (location.hash = "#data.local_file.later:L2"));
  await expect(read.locator("[data-target]")).toContainText("content_base64 =");

  await open(page, "findings");
  await expect(headings(page).first()).toHaveText("aws_dynamodb_table.orders");
  await expect(cards(page).nth(1)).toContainText("Keeps data for less time");
});

test("the keys move, collapse, mark, and switch views", async ({ page }) => {
  const id = await open(page, "every-action");
  for (const key of "jjjk") await page.keyboard.press(key);
  await expect(headings(current(page))).toHaveText('terraform_data.keyed["b"]');
  await expect(current(page)).toBeFocused();
  for (const key of "ddd") await page.keyboard.press(key);
  await expect(headings(current(page))).toHaveText("random_pet.bucket");
  await expect(headings(current(page))).toBeInViewport();

  await page.keyboard.press("o");
  await expect(current(page).locator(".line")).toHaveCount(0);
  await page.keyboard.press("y");
  await expect.poll(() => clipboard(page)).toBe(`${server.url}/plans/${id}#random_pet.bucket`);
  await page.keyboard.press("v");
  await expect(headings(current(page))).toHaveText("terraform_data.forgotten");
  await expect(page.getByText("1 of 21 viewed")).toBeVisible();

  await card(page, "random_pet.bucket")
    .getByRole("button", { name: /^Expand/ })
    .press("Enter");
  await page.keyboard.press("s");
  await expect(card(page, "random_pet.bucket").locator(".line-pair", { hasText: "length" }).locator("code")).toHaveText(
    ["length = 2", /^length = 3/],
  );
  await page.keyboard.press("c");
  await expect(page.getByRole("region", { name: "Code since the last apply" })).toContainText(
    /version = 0.*version = 1/s,
  );
  await page.keyboard.press("r");
  await expect(page.getByRole("region", { name: "Raw text" })).toContainText("Plan: 2 to import, 9 to add");
  await page.keyboard.press("r");
  await expect(cards(page)).toHaveCount(21);

  await page.keyboard.press("?");
  await page.getByLabel("Use these keys").uncheck();
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toHaveCount(0);
  await expect(page.getByRole("button", { name: "Keyboard shortcuts" })).toBeFocused();
  await page.keyboard.press("v");
  await expect(page.getByText("1 of 21 viewed")).toBeVisible();
});

test("filters live in the URL, say what they hide, and give way to a link", async ({ page }) => {
  await open(page, "every-action");
  await chip(page, /Create/).click();
  await expect(chip(page, /Create/)).toHaveAttribute("aria-pressed", "true");
  await chip(page, /Destroy/).click();
  await expect(page).toHaveURL(/\?action=(create,delete|delete,create)$/);
  await page.reload();
  await expect(cards(page)).toHaveCount(5);
  await expect(page.locator("[data-left-out]")).toContainText(
    "Showing 5 of 21. Filters hide 16 changes, 7 destructive.",
  );

  await open(page, "every-action", "?type=random_pet");
  await expect(headings(page)).toHaveText(["random_pet.bucket"]);
  await verdict(page)
    .getByRole("listitem")
    .getByRole("link", { name: /worker/ })
    .click();
  await expect(cards(page)).toHaveCount(21);
  await expect(headings(card(page, "terraform_data.worker[1]"))).toBeInViewport();
});

test("a link reaches a resource, a folded line, and a line of the raw text", async ({ page }) => {
  await open(page, "text-traps", '#terraform_data.odd["größe/東京"]');
  await expect(headings(current(page))).toHaveText('terraform_data.odd["größe/東京"]');
  await expect(headings(current(page))).toBeInViewport();
  await current(page).locator(".line > a", { hasText: "2" }).click();
  const link = page.url();
  await page.goto("about:blank");
  await page.goto(link);
  await expect(page.locator("[data-target]")).toHaveText(/input = 1 → 2/);
  await expect(page.locator("[data-target]")).toBeInViewport();

  await open(page, "large", "#grafana_dashboard.tenant[200]:L1021");
  await expect(current(page).locator("[data-target] > a")).toHaveText("1021");
  await expect(headings(current(page))).toHaveText("grafana_dashboard.tenant[200]");
  await expect(page.locator("[data-target]")).toBeInViewport();
  expect(await cards(page).count()).toBeLessThan(20);

  await page.evaluate(() => (location.hash = "#text:L251048"));
  await expect(page.locator("[data-target]")).toContainText("Plan: 240 to add");
  await expect(page.locator("[data-target]")).toBeInViewport();
  await page.evaluate(() => (location.hash = "#no_such.thing"));
  await expect(page.getByText("The link names a change that is not in this plan")).toBeVisible();
});

test("search reaches lines that the page has not loaded", async ({ page }) => {
  await open(page, "large");
  await page.keyboard.press("/");
  await page.keyboard.type('m19{tenant="größe-東京-23');
  await page.keyboard.press("Enter");
  await expect(page.getByRole("search")).toContainText("1 of 11");
  await expect(page.locator("[data-left-out]")).toContainText("Showing 11 of 240");
  await expect(page.locator("[data-target] mark")).toHaveText('m19{tenant=\\"größe-東京-23');
  await page.keyboard.press("Escape");
  await page.keyboard.press("p");
  await expect(page.getByRole("search")).toContainText("11 of 11");
  await expect(page.locator("[data-target]")).toContainText("東京-239");
  await expect(page.locator("[data-target]")).toBeInViewport();

  await page.reload();
  await expect(page.getByRole("search")).toContainText("11 matches");
  await page.getByRole("searchbox").fill("nothing says this");
  await expect(page.getByText("Nothing matches")).toBeVisible();
  await page.getByRole("button", { name: "Show all" }).click();
  await expect(page.getByRole("searchbox")).toHaveValue("");
  await expect(headings(page).first()).toHaveText("grafana_dashboard.tenant[0]");
});

test("what is on the screen, or copied from the raw text, is found and marked", async ({ page }) => {
  const padded = policies.split("\n").find((line) => /~ token_ttl {2}/.test(line))!;
  for (const [stack, query, marked] of [
    ["policies", "token_ttl = 3600 → 86400", ["token_ttl", "3600", "86400"]],
    ["policies", padded, ["token_ttl", "3600", "86400"]],
    ["many-alike", 'role = "admin"', ["role", '"admin"']],
    ["escaped", "Größe", ["Gr\\\\u00f6\\\\u00dfe"]],
  ] as const) {
    await open(page, stack);
    await page.getByRole("searchbox").fill(query);
    await page.keyboard.press("Enter");
    await expect(page.getByRole("search")).toContainText("1 of 1");
    await expect(page.locator("[data-target] mark")).toHaveText([...marked]);
  }
});

test("the raw text is searched, on all of its pages", async ({ page }) => {
  await open(page, "long");
  await page.getByRole("searchbox").fill("r399 will be updated");
  await page.getByRole("button", { name: "The raw text has 1 match" }).click();
  await expect(page.getByRole("search")).toContainText("1 match");
  await page.keyboard.press("n");
  await expect(page.locator("[data-target] mark")).toHaveText("r399 will be updated");
  await expect(page.locator("[data-target]")).toBeInViewport();
  await expect(page.getByRole("search")).toContainText("1 of 1");
  await page.getByRole("searchbox").fill("ttl = 300 → 601");
  await page.keyboard.press("Enter");
  await expect(page.locator("[data-target] mark")).toHaveText(/ttl += 300 -> 601/);
});

test("a link wins over a search, and one to a missing line says so", async ({ page }) => {
  await open(page, "many-alike", "?q=admin#terraform_data.member[5]:L3");
  await expect(card(page, "terraform_data.member[5]").locator("[data-target] > a")).toHaveText("3");
  await expect(page.locator("[data-target]")).toBeInViewport();
  await expect(page.getByRole("searchbox")).toHaveValue("");

  await open(page, "policies", "#vault_policy.developers:L999");
  await expect(
    current(page).getByText(/^The link names line 999, but this change has only \d+ lines/),
  ).toBeInViewport();
  await page.evaluate(() => (location.hash = "#text:L999"));
  await expect(page.getByText(/^The link names line 999, but this text has only \d+ lines/)).toBeInViewport();
});

test("a search with no network says so, and goes on once it is back", async ({ page }) => {
  await open(page, "long");
  await page.getByRole("searchbox").fill("host-7.");
  await expect(headings(page)).toHaveText(["example_record.r7"]);
  await page.context().setOffline(true);
  await page.getByRole("searchbox").fill("host-8.");
  await expect(page.getByText("No connection", { exact: true })).toBeVisible();
  await page.context().setOffline(false);
  await expect(headings(page)).toHaveText(["example_record.r8"]);
});

test("clearing a search stays at the match, or goes back to where the search began", async ({ page }) => {
  await open(page, "long");
  await page.getByRole("searchbox").fill("host-333.");
  await page.keyboard.press("Enter");
  await expect(cards(page)).toHaveCount(1);
  await page.getByRole("searchbox").fill("");
  await expect(card(page, "example_record.r334")).toBeVisible();
  await expect(card(page, "example_record.r333").locator("[data-target]")).toBeInViewport();

  await page.getByRole("searchbox").fill("host-7.");
  await expect(headings(page)).toHaveText(["example_record.r7"]);
  await page.getByRole("button", { name: "Show all" }).click();
  await expect(card(page, "example_record.r333").locator("[data-target]")).toBeInViewport();
});

test("a long plan sends its top, counts all, and fetches the rest once it is reached", async ({ page }) => {
  const fetched: string[] = [];
  page.on("request", (asked) => asked.url().includes("/entries") && fetched.push(asked.url()));
  await open(page, "long");
  expect(await page.content()).not.toContain("r399");
  await expect(chip(page, /Update/)).toHaveText(/400$/);
  await expect(verdict(page)).toContainText(/Destroyed 300.*and 299 alike/);
  await expect(page.getByText("0 of 700 viewed")).toBeVisible();
  for (const key of "jjj") await page.keyboard.press(key);
  await expect(headings(current(page))).toHaveText("example_record.r1");
  expect(fetched).toEqual([]);

  await page.evaluate(() => scrollTo(0, document.documentElement.scrollHeight));
  await expect(
    headings(page)
      .filter({ hasText: /r3\d\d$/ })
      .first(),
  ).toBeVisible();
  expect(fetched).toHaveLength(1);

  await open(page, "long", "?action=delete");
  await expect(page.locator("[data-left-out]")).toContainText("Showing 300 of 700");
  await open(page, "long", "#example_old.o[250]");
  await expect(headings(current(page))).toHaveText("example_old.o[250]");
  await expect(headings(current(page))).toBeInViewport();
});

test("ticks and keys wait for a long plan's list, which says so when it can't be had", async ({ page }) => {
  await page.route("**/entries?*", (route) => route.abort());
  await open(page, "long");
  await cards(page).first().getByLabel("Viewed").check();
  await expect(page.getByRole("alert").filter({ hasText: "could not be listed" })).toBeVisible();
  for (const key of "dv") await page.keyboard.press(key);
  await page.unroute("**/entries?*");
  await page.getByRole("button", { name: "Try again" }).click();
  // The tick marks all 300, and `v` then takes them back.
  await expect(page.getByRole("alert").filter({ hasText: "could not be listed" })).toHaveCount(0);
  await expect(cards(page).first().getByLabel("Viewed")).not.toBeChecked();
  await page.keyboard.press("v");
  await expect(page.getByText("300 of 700 viewed")).toBeVisible();
  await page.reload();
  await expect(page.getByText("300 of 700 viewed")).toBeVisible();
});

test("a huge value's middle comes when it is asked for", async ({ page }) => {
  const middle = oneLargeValue(200_000).slice(150_000, 150_040);
  await open(page, "huge-value");
  expect(await page.content()).not.toContain(middle);
  await page.getByRole("button", { name: "Show 99,402 more characters" }).last().click();
  await expect(cards(page)).toContainText(middle);
});

test("look-alike changes fold, the odd one stands alone, and a link opens the fold", async ({ page }) => {
  await open(page, "many-alike");
  await expect(headings(page)).toHaveText(["terraform_data.member[0]", "terraform_data.member[137]"]);
  await expect(cards(page).first()).toContainText("and 198 alike");
  await expect(cards(page).last()).toContainText(/Unlike the other 199.*role = "viewer" → "admin"/);
  await cards(page).first().getByLabel("Viewed").check();
  await expect(page.getByText("199 of 200 viewed")).toBeVisible();

  await page.evaluate(() => (location.hash = "#terraform_data.member[150]"));
  await expect(card(page, "terraform_data.member[150]").getByText("session_hours").first()).toBeInViewport();
});

test("a dashboard names its panels, and folded lines are counted and unfold", async ({ page }) => {
  await open(page, "grafana-update");
  const [updated, destroyed] = [cards(page).last(), cards(page).first()];
  await expect(updated.getByRole("listitem")).toHaveText([
    /changed\s*A panel whose title the text hides/,
    /added\s*Latency p99 \(µs\)/,
    /not sure\s*Latency p50/,
    /changed\s*CPU/,
    /removed\s*Queue depth/,
    /not sure\s*Memory/,
  ]);
  await expect(updated.locator(".line b")).toHaveText(["5m", "2m"]);
  await updated.getByRole("button", { name: "Show 51 unchanged lines" }).click();
  await expect(updated.getByText('"Requests"')).toBeVisible();

  await expect(destroyed.getByRole("button", { name: "Show 313 more lines, all changed" })).toBeVisible();
  await destroyed.getByRole("link", { name: "Memory" }).click();
  await expect(destroyed.locator("[data-target]")).toContainText("Memory");
  await page.keyboard.press("e");
  await expect(destroyed.locator(".line")).toHaveCount(328);
});

test("a policy says which paths gain and lose what", async ({ page }) => {
  await open(page, "policies");
  await expect(verdict(page)).toContainText(/Adds sudo.*vault_policy\.developers\s*Adds sudo/);
  await expect(card(page, "vault_policy.developers").getByRole("listitem")).toHaveText([
    /changed\s*apps\/data\/prod\/\*\s*gains\s*read\s*update/,
    /added\s*sys\/policies\/acl\/\*\s*gains\s*read\s*update\s*sudo/,
    /removed\s*sys\/health\s*loses\s*read/,
  ]);
});

test("a later plan says what changed since the last look, and any two plans compare", async ({ page }) => {
  const first = await open(page, "replanned");
  for (const box of await page.getByRole("checkbox", { name: "Viewed" }).all()) await box.check();
  await server.pushLateChanges();
  const second = await server.planId("replanned", first);
  await page.getByRole("link", { name: "Open the latest" }).click();

  await expect(page.getByText("Since the plan you last opened").locator("..")).toContainText(
    "1 new, 1 different and 1 no longer planned",
  );
  await expect(page.getByText("1 of 3 viewed")).toBeVisible();
  await expect(card(page, "vault_policy.developers").getByLabel("Viewed")).toBeChecked();
  await chip(page, /Since you last looked/).click();
  await expect(headings(page)).toHaveText(["vault_policy.inspectors", "vault_approle_auth_backend_role.ci"]);

  await page.getByRole("button", { name: "History" }).click();
  await page.getByRole("link", { name: "Compare", exact: true }).click();
  await expect(page).toHaveURL(`${server.url}/plans/${first}/compare/${second}`);
  await expect(cards(page)).toHaveText([/New.*inspectors/, /Differs.*role\.ci/, /No longer planned.*auditors/]);
  await expect(page.getByText("Left out: 1 change that is the same in both.")).toBeVisible();
  await expect(cards(page).nth(1).locator(".line", { hasText: "token_ttl" })).toHaveText([/−.*86400/, /\+.*7200/]);
  expect(await violations(page)).toEqual([]);

  await page.getByRole("searchbox").fill("7200");
  await expect(cards(page)).toHaveCount(1);
  await page.getByRole("link", { name: "Swap the two plans" }).click();
  await expect(cards(page)).toHaveText([/New.*auditors/, /Differs/, /No longer planned.*inspectors/]);
  await page.getByRole("combobox", { name: "To" }).selectOption(second);
  await expect(page.getByText("These plans show the same changes")).toBeVisible();
});

test("markup, controls and direction overrides are shown as text", async ({ page }) => {
  await open(page, "text-traps");
  await expect(card(page, "terraform_data.strings")).toContainText("<img src=x onerror=alert(2)> @everyone");
  await expect(headings(page).filter({ hasText: /aws_db_instance|fake/ })).toHaveCount(0);

  for (const view of ["?view=text", ""]) {
    await open(page, "hostile", view);
    const main = page.getByRole("main");
    await expect(main).toContainText('safeU+202Egnp.exe U+0007 <b id="injected">bold</b>');
    await expect(main).toContainText('["<img src=x>U+202E"]');
    await expect(main.locator("#injected, img, script")).toHaveCount(0);
    expect(await main.innerText()).not.toContain("\u202e");
  }
  await expect(cards(page).locator(".line", { hasText: "blob" }).locator("b")).toHaveText(["1", "2"]);
});

test("a plan that is cut short, or has unknown text, says so above its changes", async ({ page }) => {
  await open(page, "cut-short");
  await expect(verdict(page)).toContainText("Incomplete plan");
  await expect(page.getByText("This plan could not be read whole")).toBeInViewport();

  await open(page, "unknown-text");
  await expect(page.getByText("Something new will happen.")).toBeInViewport();
  await expect(verdict(page)).toContainText(/Not known 1.*billing_db/);
  await expect(page.locator(".line", { hasText: "% a new notation" })).toContainText("not understood");
  await page.getByRole("link", { name: /From line \d+ of the raw text/ }).click();
  await expect(page.locator("[data-target]")).toContainText("Something new will happen.");
});

test("download gives the text, and the clipboard gets Markdown", async ({ page }) => {
  await open(page, "policies");
  const downloading = page.waitForEvent("download");
  await page.getByRole("link", { name: "Download" }).click();
  expect((await readFile(await (await downloading).path(), "utf8")).trim()).toBe(policies.trim());
  await page.getByRole("button", { name: "Copy as Markdown" }).click();
  await expect.poll(() => clipboard(page)).toContain("**Adds sudo.** 1 to add, 2 to change");
});

test("no secret reaches a page, an answer or the log", async ({ page }) => {
  expect(recordedPlan("secrets/tofu.json")).toContain("CANARY");
  for (const stack of ["secrets", "secrets-json"]) {
    const id = await open(page, stack);
    await expect(page.getByText("(sensitive value)").first()).toBeVisible();
    const anchors = await cards(page).evaluateAll((all) => all.map((each) => each.dataset.anchor ?? ""));
    const lines = anchors.map((anchor) => `/lines?${new URLSearchParams({ change: anchor, unfold: "1-5000" })}`);
    const answers = ["", "/entries", "/text", "/download", "/markdown", "/code", ...lines].map(
      (path) => `/api/v1/plans/${id}${path}`,
    );
    for (const path of [`/plans/${id}`, `/plans/${await server.planId("policies")}/compare/${id}`, ...answers]) {
      const answer = await page.request.get(server.url + path);
      expect([path, answer.status(), (await answer.text()).includes("CANARY")]).toEqual([path, 200, false]);
    }
    expect(await (await page.request.get(`${server.url}/api/v1/plans/${id}/search?q=canary`)).json()).toEqual({
      hits: [],
    });
  }
  expect(server.log()).not.toContain("CANARY");
});

test("each route checks access and its input", async ({ request: client }) => {
  const id = await server.planId("policies");
  const status = async (path: string, token?: string) => {
    const headers = token ? { authorization: `Bearer ${token}` } : undefined;
    return (await client.get(server.url + path, { headers })).status();
  };
  const { viewer, paymentsApprover } = server.tokens;
  for (const route of [
    "lines?change=vault_policy.auditors",
    "search?q=a",
    "search?q=a&in=text",
    "entries",
    "text",
    "download",
    "markdown",
    "code",
  ]) {
    const path = `/api/v1/plans/${id}/${route}`;
    expect([route, await status(path), await status(path, paymentsApprover), await status(path, viewer)]).toEqual([
      route,
      401,
      404,
      200,
    ]);
  }
  for (const path of [`/plans/${id}`, `/plans/${id}/compare/${id}`])
    expect(await status(path, paymentsApprover)).toBe(404);
  const bad = {
    lines: 400,
    "lines?change=outputs&unfold=1-9999": 400,
    "lines?change=x": 404,
    search: 400,
    "search?q=a&against=x": 404,
    "entries?since=x": 404,
    "text?from=0": 400,
  };
  for (const [route, expected] of Object.entries(bad)) {
    expect([route, await status(`/api/v1/plans/${id}/${route}`, viewer)]).toEqual([route, expected]);
  }
});

const SCREENS: [stack: string, rest: string, shows: string][] = [
  ["every-action", "", "forces replacement"],
  ["grafana-update", "?code=1&q=cpu", "version = 1"],
  ["policies", "?view=history", "This plan"],
  ["policies", "", "gains"],
  ["findings", "", "Scales to zero"],
  ["moved", "", "moved in the list"],
  ["hostile", "", "U+202E"],
  ["many-alike", "", "and 198 alike"],
  ["long", "", "Loading 321 changes"],
  ["unknown-text", "?view=text", "with secrets masked"],
];

for (const [stack, rest, shows] of SCREENS) {
  test(`${stack}${rest}: axe finds nothing in light or dark, and 390 px is wide enough`, async ({ page }) => {
    await open(page, stack, rest);
    await expect(page.getByRole("main")).toContainText(shows);
    expect(await violations(page)).toEqual([]);
    await page.emulateMedia({ colorScheme: "dark" });
    expect(await violations(page, COLOUR_RULES)).toEqual([]);
    await page.setViewportSize({ width: 390, height: 800 });
    await expect.poll(() => page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  });
}

test("on a phone the verdict comes first, and the outline opens", async ({ page }) => {
  await page.setViewportSize({ width: 390, height: 800 });
  await open(page, "text-traps");
  await expect(verdict(page)).toBeInViewport({ ratio: 1 });
  await page.getByRole("button", { name: "Outline" }).click();
  expect(await violations(page)).toEqual([]);
  await page
    .getByRole("navigation", { name: "Outline" })
    .getByRole("link", { name: /strings/ })
    .click();
  await expect(headings(card(page, "terraform_data.strings"))).toBeInViewport();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
});
