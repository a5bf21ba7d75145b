import { mkdirSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, type Page, test } from "@playwright/test";
import { git, readFiles } from "@/demo/git";
import { addresses } from "@/demo/platform/definition";
import { answerChecker } from "@/lib/api/testing/conformance";
import { STACK_ACTIONS } from "@/lib/stack/actions";
import { answerTo, type Call, callOf, differences, gistOf, listen, request } from "./access/requests";
import { filesWithServerActions, loadRows, routesIn } from "./access/routes";
import { type Caller, CALLERS, type Row, type Target } from "./access/row";
import { commitAs, SHARED_FOLDER, SHARING } from "./access/shared";
import {
  CANARY,
  CLUSTER,
  DRIFTED,
  OUTSIDERS,
  OUTSIDERS_TARGET,
  OWNERS,
  READ_TARGET,
  writeTarget,
} from "./access/stacks";
import { type Holder, stackRule, startWorld, type World } from "./access/world";
import { KUBE_PROGRAMS } from "./harness/kube";
import { missing } from "./harness/programs";

const rows = await loadRows();
const isRead = ({ route }: Row) => route.startsWith("GET ");
const isDeclared = ({ route }: Row) => / \/api\/v1\/(?!\[\.\.\.)/.test(route);
const documentedPath = ({ route }: Row) => route.replace(/^\w+ /, "").replace(/\[(\w+)\]/g, "{$1}");
const [reads, writes] = [rows.filter(isRead), rows.filter((row) => !isRead(row))];

test("every route, page and stream has a row", () => {
  expect([...new Set(rows.map(({ route }) => route))].sort(), "the rows are in e2e/access/rows").toEqual(routesIn());
  expect(filesWithServerActions()).toEqual([]);
});

test("a route is found however its methods are exported", () => {
  const app = test.info().outputPath("app");
  mkdirSync(`${app}/new/[id]`, { recursive: true });
  const exported =
    "export const GET = a; export async function PUT() {}; export const { PATCH } = a; export { a as POST };";
  writeFileSync(`${app}/new/route.ts`, `const a = {}; export const dynamic = "x"; ${exported}`);
  writeFileSync(`${app}/new/[id]/page.tsx`, "");
  const found = routesIn(app).filter((route) => route.includes("/new"));
  expect(found).toEqual(["GET /new", "GET /new/[id]", "PATCH /new", "POST /new", "PUT /new"]);
});

test.describe("against real RBAC", () => {
  const reason = missing(...KUBE_PROGRAMS, "helm");
  test.skip(reason !== null, reason ?? "");
  test.describe.configure({ mode: "serial" });

  let world: World;
  let planIds: Map<string, string>;
  let checkAnswer: ReturnType<typeof answerChecker>;
  let leaving: Awaited<ReturnType<typeof revokeLeaver>>;

  const get = (path: string): Call => ({ method: "GET", path });
  const stackPath = (namespace: string, name: string) => `/api/v1/stacks/${CLUSTER}/${namespace}/${name}`;
  const ask = (who: Caller | Holder, call: Call, { url } = world.server) =>
    answerTo(url, who === "stranger" ? null : world.tokenOf(who), call);
  const follow = async (who: Holder) =>
    listen(await request(world.server.url, world.tokenOf(who), get("/api/v1/events")));

  function targetOf(namespace: string, name: string, owner: Holder = "approver"): Target {
    async function call(method: string, path: string, body?: unknown) {
      const { status, text } = await ask(owner, { method, path, body: JSON.stringify(body) });
      expect(status, `${method} ${path}: ${text}`).toBe(200);
      return JSON.parse(text);
    }
    async function applyUnapproved(): Promise<string> {
      const stack = {
        apiVersion: "infra.contrib.fluxcd.io/v1alpha2",
        kind: "Terraform",
        metadata: { namespace, name },
      };
      const apply = { type: "Apply", status: "True", lastTransitionTime: new Date().toISOString() };
      await world.kube.admin.setStatus(stack, { conditions: [apply] });
      const raised = async () => (await call("GET", `${stackPath(namespace, name)}/unapproved-applies`)).items;
      await expect.poll(raised).toHaveLength(1);
      return (await raised())[0].id;
    }
    const [planId, outsidersPlanId] = [`${namespace}/${name}`, `${OUTSIDERS}/${OUTSIDERS_TARGET}`].map((key) =>
      planIds.get(key)!,
    );
    return {
      cluster: CLUSTER,
      namespace,
      name,
      planId: planId!,
      outsidersPlanId: outsidersPlanId!,
      call,
      applyUnapproved,
    };
  }

  /** Makes an event about a stack. */
  let touches = 0;
  function touch(namespace: string, name: string) {
    const stack = { apiVersion: "infra.contrib.fluxcd.io/v1alpha2", kind: "Terraform", metadata: { namespace, name } };
    return world.kube.admin.patch(stack, { metadata: { labels: { touched: String(++touches) } } });
  }

  /** Takes away a right that is in use. The time that this needs passes while the other tests run. */
  async function revokeLeaver() {
    const leaver = { kind: "User" as const, name: "leaver" };
    await world.kube.grant(leaver, [stackRule("get")], OUTSIDERS);
    await world.kube.grant(leaver, [stackRule("get")], OWNERS);
    const stream = await follow("leaver");
    await touch(OWNERS, READ_TARGET);
    await expect.poll(() => stream.heard).toContain(READ_TARGET);

    for (const binding of await world.kube.admin.list("rbac.authorization.k8s.io/v1", "RoleBinding", OWNERS)) {
      if (JSON.stringify(binding.subjects).includes('"leaver"')) await world.kube.admin.delete(binding);
    }
    const revokedAt = Date.now();
    async function untilRefused() {
      while ((await ask("leaver", get(stackPath(OWNERS, READ_TARGET)))).status === 200) await sleep(500);
      return Date.now() - revokedAt;
    }
    return { stream, tookMs: untilRefused().catch(() => Infinity) };
  }

  test.beforeAll(async () => {
    world = await startWorld(writes.length);
    const { items } = JSON.parse((await ask("viewer", get("/api/v1/stacks?limit=1000"))).text);
    planIds = new Map(items.map((item) => [`${item.namespace}/${item.name}`, item.pendingPlan?.id]));
    leaving = await revokeLeaver();
    checkAnswer = answerChecker(JSON.parse((await ask("stranger", get("/api/v1/openapi.json"))).body));
  });
  test.afterAll(async () => {
    await leaving?.stream.close();
    await world?.stop();
  });

  /** What is wrong with the answers to a row. */
  async function faultsOf(row: Row, target: Target): Promise<string[]> {
    const call = await callOf(row, target);
    // The same request about what doesn't exist. An answer may repeat what it was asked, and nothing more.
    const asked = [target.planId, target.namespace, target.name].filter((name) =>
      `${call.path}${call.body}`.includes(name),
    );
    const unreal = (text: string) =>
      asked.reduce(
        (rest, name) =>
          rest.replaceAll(name, name.replace("canary", "absent").replace(/^[\da-f]{32}$/, "0".repeat(32))),
        text,
      );

    const faults: string[] = [];
    for (const caller of CALLERS) {
      const answer = await ask(caller, call);
      const fault = (words: string) => faults.push(`${call.method} ${call.path} as ${caller}: ${words}`);
      if (answer.status !== row.expect[caller])
        fault(`${answer.status}, not ${row.expect[caller]}: ${answer.text.slice(0, 200)}`);
      if (isDeclared(row)) checkAnswer(call.method, documentedPath(row), answer).forEach(fault);
      if (
        caller === "approver" &&
        row.namesTarget &&
        ![target.name, target.planId].some((name) => answer.text.includes(name))
      ) {
        fault("doesn't name the target");
      }
      if (caller !== "stranger" && caller !== "outsider") continue;

      const text = unreal(answer.text);
      const leak = CANARY.exec(text);
      if (leak) fault(`leaks ${text.slice(Math.max(0, leak.index - 80), leak.index + 80)}`);
      if (asked.length === 0) continue;
      const absent = await ask(caller, { ...call, path: unreal(call.path), body: call.body && unreal(call.body) });
      const differs = differences(gistOf({ ...answer, text }), gistOf(absent));
      if (differs.length > 0) fault(`tells a hidden stack from none: ${differs.join(" ")}`);
    }
    return faults;
  }

  test("each caller gets what its row says, and nothing of a stack that is not theirs to see", async () => {
    const faults: string[] = [];
    // Writes come first, so that there are votes, comments and audit entries for the reads to leak.
    for (const [index, row] of writes.entries())
      faults.push(...(await faultsOf(row, targetOf(OWNERS, writeTarget(index)))));
    await targetOf(OWNERS, "canary-unreadable").applyUnapproved();
    for (const row of reads) faults.push(...(await faultsOf(row, targetOf(OWNERS, READ_TARGET))));
    expect(faults).toEqual([]);
  });

  test("what is said of each stack, whatever its state, is as the OpenAPI document says", async () => {
    const faults: string[] = [];
    const ofAnyTarget = reads.filter(
      (row) => isDeclared(row) && !row.params && !row.query && /\[(id|name)\]/.test(row.route),
    );
    for (const [key, planId] of planIds) {
      if (/write-[1-9]/.test(key)) continue;
      const [namespace, name] = key.split("/") as [string, string];
      for (const row of ofAnyTarget.filter(({ route }) => planId || !route.includes("[id]"))) {
        const call = await callOf(row, targetOf(namespace, name));
        const found = checkAnswer("GET", documentedPath(row), await ask("viewer", call));
        faults.push(...found.map((fault) => `${call.path}: ${fault}`));
      }
    }
    expect(faults).toEqual([]);
  });

  test("a team's answers are the same with and without the other team's stacks", async () => {
    const own = targetOf(OUTSIDERS, OUTSIDERS_TARGET, "outsider");
    const targets = [own, { ...own, name: "base" }, { ...own, name: DRIFTED }];
    const made = reads
      .filter((row) => !row.describesServer)
      .flatMap((row) => targets.map((target) => callOf(row, target)));
    let open = [...new Set((await Promise.all(made)).map(({ path }) => path))];

    async function compare(): Promise<string[]> {
      const faults = new Map<string, string>();
      for (const path of open) {
        const [answer, control] = await Promise.all([
          ask("outsider", get(path)),
          ask("outsider", get(path), world.control),
        ]);
        const differs = [
          ...differences(gistOf(answer), gistOf(control)),
          ...(/.{0,80}canary.{0,80}/i.exec(answer.text) ?? []),
        ];
        if (differs.length > 0) faults.set(path, `${path}: ${differs.join(" ").slice(0, 400)}`);
      }
      open = [...faults.keys()];
      return [...faults.values()];
    }
    // One server may be a moment ahead with its work in the background.
    await compare();
    await expect.poll(compare).toEqual([]);

    const asViewer = await Promise.all([world.server, world.control].map((one) => ask("viewer", get("/stacks"), one)));
    expect(differences(gistOf(asViewer[0]!), gistOf(asViewer[1]!))).toContain(`+${READ_TARGET}`);
  });

  test("a kustomization that two teams share shows neither anything of the other", async () => {
    const { manifests } = world.repositories;
    const leaks = new Set<string>();
    let said = "";
    const guarding = await world.startGuarding();
    async function look(path: string, body?: object, { url }: { url: string } = world.server) {
      const call = body ? { method: "POST", path, body: JSON.stringify(body) } : get(path);
      const { text } = await answerTo(url, world.tokenOf("outsider"), call);
      const leak = /.{0,200}canary.{0,100}/i.exec(text);
      if (leak) leaks.add(`${path}: ${leak[0]}`);
      said += text;
    }
    const stacks = SHARING.map((name) => ({ cluster: CLUSTER, namespace: OUTSIDERS, name }));
    const plans = SHARING.flatMap((name) => planIds.get(`${OUTSIDERS}/${name}`) ?? []);
    async function lookAtEdits() {
      for (const approvals of ["branch", "in-place"])
        await look("/api/v1/set-up", { stacks, approvals, preview: true });
      await look("/api/v1/approvals", { plans: plans.map((id) => ({ id })), preview: true });
      for (const id of plans) await look(`/api/v1/plans/${id}/approval/preview`);
      for (const name of SHARING)
        for (const action of STACK_ACTIONS) await look(`${stackPath(OUTSIDERS, name)}/actions/${action}`);
    }

    // A refusal must say that this exists, so the server that can't see it would answer otherwise.
    const neighbour = await world.kube.admin.apply({
      apiVersion: "kustomize.toolkit.fluxcd.io/v1",
      kind: "Kustomization",
      metadata: { namespace: OWNERS, name: "canary-apps" },
      spec: { path: "./canary", sourceRef: { kind: "GitRepository", namespace: "flux-system", name: "flux-system" } },
    });
    await lookAtEdits();
    for (const approvals of ["branch", "in-place"])
      await look("/api/v1/set-up", { stacks, approvals, preview: true }, guarding);
    for (const name of SHARING) await look(`${stackPath(OUTSIDERS, name)}/actions/guard`, undefined, guarding);
    for (const path of ["/", "/set-up"]) await look(path, undefined, guarding);
    await guarding.stop();
    for (const path of ["/", "/set-up", "/approve", "/doctor", "/api/v1/doctor", "/fleet/graph?show=all"])
      await look(path);
    for (const name of SHARING) {
      const path = stackPath(OUTSIDERS, name);
      for (const one of [path, `${path}/troubles`, path.replace("/api/v1", "")]) await look(one);
    }
    for (const id of plans) {
      const parts = ["", "/code", "/markdown", "/causes", "/causes/change?change=terraform_data.pool"];
      for (const path of [`/plans/${id}`, ...parts.map((part) => `/api/v1/plans/${id}${part}`)]) await look(path);
    }
    for (const commit of (await git(manifests, "rev-list", "-4", "main")).split("\n")) {
      const query = new URLSearchParams({ repository: addresses.manifests, commit });
      for (const path of [`/changes?${query}`, `/api/v1/changes?${query}`, `/api/v1/search?q=${commit}`])
        await look(path);
    }
    // There was something to leak: a diff of the shared file, a refusal over a shared source, and shared commits.
    for (const words of [
      `+++ b/${SHARED_FOLDER}/kustomization.yaml`,
      "would also freeze",
      "stage: post-planning",
      "Grow the till",
      "Change both teams",
    ])
      expect(said.includes(words), words).toBe(true);

    // The owners break their part, which the outsiders' edits then run into.
    const files = await readFiles(manifests, "main");
    const [listing, theirs] = ["kustomization.yaml", "canary-shelf.yaml"].map((name) => `${SHARED_FOLDER}/${name}`) as [
      string,
      string,
    ];
    const whole = { [listing]: files[listing]!, [theirs]: files[theirs]! };
    const listed = (entry: string) => ({ [listing]: whole[listing]!.replace("resources:\n", `$&  - ${entry}\n`) });
    for (const broken of [
      listed("canary-lost.yaml"),
      { [listing]: whole[listing]!.replace("depot.yaml", "canary-lost.yaml") },
      listed("https://git.demo.invalid/canary.git//base"),
      { [theirs]: `${whole[theirs]}canary: [\n` },
      { [listing]: `${whole[listing]}  - path: canary-patch.yaml\n` },
      { [listing]: `${whole[listing]}transformers: [canary-plugin.yaml]\n` },
      {},
    ]) {
      await commitAs(OWNERS, manifests, "Tend the canary", { ...whole, ...broken });
      // Unlike a preview, this fetches first. Whatever comes of it, it only pushes a branch.
      await look(`${stackPath(OUTSIDERS, "shelf")}/actions/suspend`, {});
      await lookAtEdits();
    }
    await world.kube.admin.delete(neighbour);
    expect([...leaks]).toEqual([]);
    for (const words of ["another namespace's Kustomization", "in what we can't read"])
      expect(said.includes(words), words).toBe(true);
  });

  test("the event stream names only what its reader may see", async () => {
    const [viewer, outsider] = [await follow("viewer"), await follow("outsider")];
    await touch(OWNERS, READ_TARGET);
    await expect.poll(() => viewer.heard).toContain(READ_TARGET);
    await touch(OUTSIDERS, "base");
    await expect.poll(() => outsider.heard).toContain(`${OUTSIDERS}/base`);
    expect(outsider.heard).not.toMatch(CANARY);
    await Promise.all([viewer.close(), outsider.close()]);
  });

  test("counts of stacks are only for those who may read metrics", async () => {
    expect((await ask("monitoring", get("/metrics"))).text).toContain("countersign_stacks{");
    for (const caller of CALLERS) {
      const names = new Set((await ask(caller, get("/metrics"))).text.match(/^countersign_\w+/gm));
      expect([...names]).toEqual(["countersign_cluster_up", "countersign_event_streams"]);
    }
  });

  async function signInByOidc(page: Page) {
    await page.goto(`${world.server.url}/stacks?q=${READ_TARGET}`);
    await page.getByRole("button", { name: "Sign in with SSO" }).click();
    await page.getByRole("button", { name: "Owner" }).click();
    await expect(page.getByRole("link", { name: READ_TARGET }).first()).toBeVisible();
  }

  test("a session follows its groups at the provider, and signing out ends its copies and their streams", async ({
    page,
  }) => {
    // The page opens its stream once its scripts run, and only then do its buttons work.
    await Promise.all([page.waitForRequest("**/api/v1/events*", { timeout: 90_000 }), signInByOidc(page)]);
    const cookie = (await page.context().cookies()).map(({ name, value }) => `${name}=${value}`).join("; ");
    const copy = (path: string) => fetch(world.server.url + path, { headers: { cookie } });
    const status = async () => (await copy(stackPath(OWNERS, READ_TARGET))).status;
    const stream = listen(await copy("/api/v1/events"));

    expect(await status()).toBe(200);
    world.account.groups = [];
    await expect.poll(status).toBe(404);
    world.account.groups = ["owners"];
    await expect.poll(status).toBe(200);

    await page.getByRole("button", { name: "Sign out" }).click();
    await expect(page.getByRole("button", { name: "Sign in with SSO" })).toBeVisible();
    expect(await status()).toBe(401);
    await expect.poll(() => stream.hasEnded).toBe(true);
  });

  test("GitHub's teams are groups, for as long as the person is in them", async ({ page }) => {
    const { person, token } = world.github;
    const { url, log } = world.control;
    const status = async () => (await page.request.get(url + stackPath(OUTSIDERS, "base"))).status();
    const signIn = () => page.getByRole("button", { name: "Sign in with GitHub" }).click();

    person.organizations = { Other: "active" };
    await page.goto(`${url}/stacks`);
    await signIn();
    await expect(page.getByText("is in none of the organizations")).toBeVisible();

    Object.assign(person, { organizations: { Acme: "active" }, teams: ["Acme/shop"] });
    await signIn();
    await expect(page.getByRole("button", { name: "Sign out" })).toBeVisible();
    expect(await status()).toBe(200);
    person.teams = [];
    await expect.poll(status).toBe(404);
    person.organizations = {};
    await expect.poll(status).toBe(401);
    expect(log()).not.toContain(token);
  });

  test("pages run no script but their own, and load nothing from elsewhere", async ({ page }) => {
    await page.addInitScript(() => {
      const blocked: string[] = ((window as any).blocked = []);
      document.addEventListener("securitypolicyviolation", (event) => blocked.push(event.effectiveDirective));
    });
    const blocked = () => page.evaluate(() => [...new Set((window as any).blocked)].sort());
    await signInByOidc(page);
    const plan = `${world.server.url}/plans/${planIds.get(`${OWNERS}/${READ_TARGET}`)}`;
    const policy = (await page.goto(plan))!.headers()["content-security-policy"]!;
    await page.getByRole("button", { name: "Switch between light and dark" }).waitFor();
    expect(await blocked()).toEqual([]);
    expect(policy).toMatch(/script-src 'nonce-[\w+/=]{24}' 'strict-dynamic';.*frame-ancestors 'none'/);
    expect((await page.request.get(plan)).headers()["content-security-policy"]).not.toBe(policy);

    const elsewhere = `${world.control.url}/healthz`;
    await page.evaluate((address) => {
      const markup = `<img src="${address}" onerror="window.ran = true"><base href="${address}">`;
      document.body.insertAdjacentHTML("beforeend", markup);
      setTimeout("window.ran = true");
      void fetch(address).catch(() => undefined);
    }, elsewhere);
    await expect.poll(blocked).toEqual(["base-uri", "connect-src", "img-src", "script-src", "script-src-attr"]);
    expect(await page.evaluate(() => (window as any).ran)).toBeUndefined();
  });

  test("a revoked right is gone within a minute, on an open stream too", async () => {
    const { stream, tookMs } = leaving;
    expect(await tookMs).toBeLessThan(60_000);
    stream.heard = "";
    await touch(OWNERS, READ_TARGET);
    await touch(OUTSIDERS, "base");
    await expect.poll(() => stream.heard).toContain(`${OUTSIDERS}/base`);
    expect(stream.heard).not.toMatch(CANARY);
  });
});
