import { expect, test } from "vitest";
import { KUBE_PROGRAMS, startKube } from "@/e2e/harness/kube";
import { missing } from "@/e2e/harness/programs";
import { KubeClient } from "./client";
import { Credentials } from "./credentials";
import { NamedRights } from "./named-rights";

const NAMES = ["db", "dns", "web"];
const soon = (read) => expect.poll(read, { timeout: 45_000, interval: 50 });
const byName = (name: string) => [
  { apiGroups: ["infra.contrib.fluxcd.io"], resources: ["terraforms"], verbs: ["get"], resourceNames: [name] },
];

test("narrows names to those that a role has, and only while it knows the roles", async ({ skip, onTestFinished }) => {
  const reason = missing(...KUBE_PROGRAMS);
  if (reason) skip(reason);
  const kube = await startKube({ terraform: "none", users: { allowed: [], refused: [] } });
  const stopper = new AbortController();
  onTestFinished(() => (stopper.abort(), kube.stop()));
  const roles = { apiGroups: ["rbac.authorization.k8s.io"], resources: ["roles", "clusterroles"] };
  await kube.grant({ kind: "User", name: "allowed" }, [{ ...roles, verbs: ["list", "watch"] }]);
  await kube.admin.createNamespace("apps");

  async function watchAs(user: string, namespaces?: string[]) {
    const files = [await kube.writeKubeconfig({ token: kube.tokenOf(user) })];
    const credentials = Credentials.open({ files, context: undefined });
    if (!credentials.ok) throw new Error(credentials.problem.detail);
    const rights = new NamedRights(new KubeClient(credentials.value, stopper.signal), { namespaces });
    expect(rights.among("apps", NAMES)).toEqual(NAMES);
    for (const watch of rights.watches) void watch.run(stopper.signal);
    await soon(() => rights.watches.map(({ status }) => status.state)).not.toContain("connecting");
    return rights;
  }
  const rights = await watchAs("allowed");
  expect(rights.among("apps", NAMES)).toEqual([]);

  await kube.grant({ kind: "Group", name: "team" }, byName("web"), "apps");
  await kube.grant({ kind: "Group", name: "team" }, byName("dns"));
  await soon(() => rights.among("apps", NAMES)).toEqual(["dns", "web"]);
  expect(rights.among("other", NAMES)).toEqual(["dns"]);

  const partial = await watchAs("allowed", ["apps"]);
  expect([partial.among("apps", NAMES), partial.among("other", NAMES)]).toEqual([["dns", "web"], NAMES]);
  expect((await watchAs("refused")).among("apps", NAMES)).toEqual(NAMES);

  await kube.stopApiServer();
  await soon(() => rights.watches.map(({ status }) => status.state)).toEqual(["unreachable", "unreachable"]);
  expect(rights.among("apps", NAMES)).toEqual(["dns", "web"]);
  expect((await watchAs("allowed")).among("apps", NAMES)).toEqual(NAMES);
});
