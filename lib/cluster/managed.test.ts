// What EKS, GKE and AKS add to a plain cluster: credential plugins, and authorizers of their own.
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { parse } from "yaml";
import { type Kube, KUBE_PROGRAMS, startKube } from "@/e2e/harness/kube";
import { missing } from "@/e2e/harness/programs";
import { ownerOfToken, subjectOf } from "@/lib/auth/subject";
import { valueOf } from "@/lib/db/testing/databases";
import { temporaryFolder } from "@/lib/git/testing/origin";
import { KubeClient } from "./client";
import { Credentials } from "./credentials";
import { reviewAccess, reviewToken } from "./reviews";

const reason = missing(...KUBE_PROGRAMS);
const V1BETA1 = "client.authentication.k8s.io/v1beta1";
let kube: Kube;

/** Like a cloud's, it has no opinion of someone whom it knows only by name. */
const authorizer = createServer(async (request, response) => {
  const review: any = await json(request);
  const { uid, extra, resourceAttributes } = review.spec;
  const allowed = Boolean(uid && extra?.["authentication.kubernetes.io/credential-id"] && resourceAttributes?.verb);
  response.setHeader("content-type", "application/json").end(JSON.stringify({ ...review, status: { allowed } }));
});

beforeAll(async () => {
  if (reason) return;
  await once(authorizer.listen(0, "127.0.0.1"), "listening");
  const server = `http://127.0.0.1:${(authorizer.address() as any).port}`;
  const file = join(mkdtempSync(join(tmpdir(), "authorizer-")), "kubeconfig");
  const contexts = [{ name: "a", context: { cluster: "a" } }];
  writeFileSync(
    file,
    JSON.stringify({ clusters: [{ name: "a", cluster: { server } }], contexts, "current-context": "a" }),
  );
  const flags = ["mode=Webhook", "webhook-version=v1", `webhook-config-file=${file}`];
  kube = await startKube({ terraform: "none", flags: flags.map((flag) => `--authorization-${flag}`) });
  rmSync(dirname(file), { recursive: true });
});
afterAll(() => (authorizer.close(), kube?.stop()));
beforeEach(({ skip }) => void (reason && skip(reason)));

async function clientAs(user: object, folder = temporaryFolder()) {
  const config = parse(readFileSync(await kube.writeKubeconfig({ token: "" }), "utf8"));
  config.users[0].user = user;
  writeFileSync(join(folder, "kubeconfig"), JSON.stringify(config));
  const credentials = Credentials.open({ files: [join(folder, "kubeconfig")], context: undefined });
  return new KubeClient(valueOf(credentials), new AbortController().signal);
}

/** A plugin beside its kubeconfig. It reads its input to the end, as one that asks a question would. */
async function withPlugin(script: string, more = {}, user = {}) {
  const folder = temporaryFolder();
  writeFileSync(join(folder, "runs"), "");
  const text = `#!/bin/sh\ncd "$(dirname "$0")"\ncat\necho "$KUBERNETES_EXEC_INFO" >> runs\n${script}\n`;
  writeFileSync(join(folder, "plugin"), text, { mode: 0o755 });
  const client = await clientAs({ exec: { apiVersion: V1BETA1, command: "./plugin", ...more }, ...user }, folder);
  const runs = () => readFileSync(join(folder, "runs"), "utf8").split("\n").filter(Boolean);
  return { ask: () => client.get("/api/v1/namespaces/default"), runs };
}
const gives = (status: object) => `echo '${JSON.stringify({ kind: "ExecCredential", apiVersion: V1BETA1, status })}'`;
const admin = (more = {}) => gives({ token: kube.tokenOf("admin"), ...more });

test("an access review has all that the token's review said of its owner", async () => {
  const client = await clientAs({ token: kube.tokenOf("admin") });
  const cluster = { name: "prod", usernamePrefix: "", groupsPrefix: "" };
  const reviewed = (await reviewToken(client, await kube.serviceAccountToken("ci", "bot")))!;
  const ask = (subject) => reviewAccess(client, subject, { verb: "approve" });
  expect(await ask(subjectOf(ownerOfToken(reviewed, cluster, ""), cluster))).toBe(true);
  expect(await ask({ user: reviewed.user, groups: reviewed.groups })).toBe(false);
});

test("a plugin is told what kubectl tells it", async () => {
  const { ask, runs } = await withPlugin(`[ "$1 $REGION" = "7 north" ] && ${admin()}`, {
    ...{ args: [7], env: [{ name: "REGION", value: "north" }], provideClusterInfo: true },
  });
  await ask();
  expect(JSON.parse(runs()[0]!)).toMatchObject({
    ...{ kind: "ExecCredential", apiVersion: V1BETA1 },
    spec: { interactive: false, cluster: { server: kube.url, "certificate-authority-data": expect.any(String) } },
  });
});

test.each([
  ["no expiry", undefined, 1],
  ["an hour left", 3_600_000, 1],
  ["a second left", 1000, 2],
])("a credential with %s is asked for only when it is needed", async (_, leftMs, expected) => {
  const expirationTimestamp = leftMs && new Date(Date.now() + leftMs).toISOString();
  const { ask, runs } = await withPlugin(admin({ expirationTimestamp }), { env: null, args: null });
  await Promise.all([ask(), ask()]);
  await ask();
  expect(runs()).toHaveLength(expected);
});

test("a refused credential is asked for anew, and a token beside the plugin beats it", async () => {
  const revoked = await withPlugin(`if [ -e used ]; then ${admin()}; else touch used; ${gives({ token: "old" })}; fi`);
  await revoked.ask();
  const unused = await withPlugin("exit 1", {}, { token: kube.tokenOf("admin") });
  await unused.ask();
  expect([revoked.runs().length, unused.runs().length]).toEqual([2, 0]);
});

test.each([
  ["echo 'Your SSO session has expired' >&2; exit 255", {}, "plugin, failed: Your SSO session has expired"],
  [`echo 'refused eyJ${"a".repeat(600)}.CANARY.c' >&2; exit 1`, {}, "plugin, failed: refused ***"],
  ["echo 'token CANARY'", {}, "plugin, printed no ExecCredential"],
  [gives({}), {}, "plugin, printed no ExecCredential"],
  ["", { command: "no-such-plugin", installHint: "Install it\nfirst." }, "is not installed: Install it first."],
])("a plugin's fault is named, without its output: %s", async (script, more, cause) => {
  const { message } = await (await withPlugin(script, more)).ask().catch((error) => error);
  expect(message).toMatch(/^the kubeconfig's credential plugin, /);
  expect(message.slice(-cause.length)).toBe(cause);
});
