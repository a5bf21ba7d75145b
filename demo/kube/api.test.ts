import { expect, onTestFinished, test } from "vitest";
import { accounts, grants, serviceAccount } from "@/demo/platform/accounts";
import { startKubeApi } from "./api";
import { MemoryStore } from "./memory-store";

const configMap = (namespace: string, name: string, labels?: Record<string, string>) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { namespace, name, labels },
});
const names = (list: any) => list.items.map((item: any) => item.metadata.name);

async function start() {
  const store = new MemoryStore();
  await store.put(configMap("two", "c"));
  await store.put(configMap("one", "a", { team: "red" }));
  await store.put(configMap("one", "b", { team: "blue" }));
  const tokens = new Map([
    ["server", { username: serviceAccount, groups: [] }],
    ["viewer", { username: accounts.viewer.email, groups: accounts.viewer.groups }],
  ]);
  const api = await startKubeApi(store, { tokens, grants });
  onTestFinished(api.stop);

  const call = (path: string, init: RequestInit = {}, token = "server") =>
    fetch(api.url + path, { ...init, headers: { authorization: `Bearer ${token}` } });
  const get = async (path: string): Promise<any> => (await call(path)).json();
  const review = async (path: string, spec: object, token?: string): Promise<any> =>
    (await call(path, { method: "POST", body: JSON.stringify({ spec }) }, token)).json();
  return { store, call, get, review };
}

async function events(response: Response): Promise<string[]> {
  const lines = (await response.text()).trimEnd().split("\n");
  return lines
    .map((line) => JSON.parse(line))
    .map(
      ({ type, object }) => `${type} ${object.code ?? object.metadata.name ?? "-"} ${object.metadata.resourceVersion}`,
    );
}

test.each([
  ["/api/v1/configmaps", ["a", "b", "c"]],
  ["/api/v1/namespaces/two/configmaps", ["c"]],
  ["/api/v1/configmaps?labelSelector=team", ["a", "b"]],
  ["/api/v1/configmaps?labelSelector=!team", ["c"]],
  ["/api/v1/configmaps?labelSelector=team!=red", ["b", "c"]],
  ["/api/v1/configmaps?labelSelector=team in (red,green),team==red", ["a"]],
  ["/api/v1/configmaps?fieldSelector=metadata.name=b", ["b"]],
])("%s lists %j", async (path, expected) => {
  expect(names(await (await start()).get(path))).toEqual(expected);
});

test.each([
  [200, "GET", "/apis/infra.contrib.fluxcd.io/v1alpha2", "viewer"],
  [404, "GET", "/apis/infra.contrib.fluxcd.io/v1alpha1", "server"],
  [404, "GET", "/apis/source.toolkit.fluxcd.io/v1/buckets", "server"],
  [200, "GET", "/api/v1/namespaces/one/configmaps/a", "server"],
  [404, "GET", "/api/v1/namespaces/two/configmaps/a", "server"],
  [400, "GET", "/api/v1/configmaps?labelSelector=a b", "server"],
  [400, "GET", "/api/v1/configmaps?continue=nonsense", "server"],
  [400, "POST", "/apis/authentication.k8s.io/v1/tokenreviews", "server"],
  [401, "GET", "/api/v1/configmaps", "unknown"],
  [403, "GET", "/api/v1/secrets", "viewer"],
  [403, "POST", "/apis/authentication.k8s.io/v1/tokenreviews", "viewer"],
  [405, "DELETE", "/api/v1/namespaces/one/configmaps/a", "server"],
  [405, "POST", "/api/v1/namespaces/one/configmaps", "server"],
])("answers %i to %s %s as %s", async (status, method, path, token) => {
  expect((await (await start()).call(path, { method }, token)).status).toBe(status);
});

test("the pages of a list are one snapshot, until it expires", async () => {
  const { store, get } = await start();
  const first = await get("/api/v1/configmaps?limit=2");
  await store.delete("ConfigMap", "two", "c");
  await store.put(configMap("one", "a2"));
  const next = `/api/v1/configmaps?limit=2&continue=${first.metadata.continue}`;
  const second = await get(next);
  expect([names(first), names(second), second.metadata]).toEqual([["a", "b"], ["c"], { resourceVersion: "4" }]);
  store.compact();
  expect((await get(next)).code).toBe(410);
});

test("a watch gives what it missed, then what happens, then a bookmark", async () => {
  const { store, call } = await start();
  const query = "watch=1&resourceVersion=3&labelSelector=team&timeoutSeconds=1&allowWatchBookmarks=true";
  const response = await call(`/api/v1/configmaps?${query}`);
  await store.put(configMap("one", "a", { team: "green" }));
  await store.put(configMap("one", "b"));
  await store.put(configMap("one", "unlabelled"));
  expect(await events(response)).toEqual(["ADDED b 4", "MODIFIED a 5", "DELETED b 6", "BOOKMARK - 7"]);
});

test("a watch from a forgotten version gets 410 in the stream", async () => {
  const { store, call } = await start();
  store.compact();
  expect(await events(await call("/api/v1/configmaps?watch=true&resourceVersion=2"))).toEqual(["ERROR 410 undefined"]);
});

test.each([
  ["approvers", "approve", undefined, true],
  ["viewers", "get", "network", true],
  ["viewers", "approve", "network", false],
  ["payments", "approve", "payments", true],
  ["payments", "get", "network", false],
  ["payments", "get", undefined, false],
])("may %s %s in %s: %s", async (group, verb, namespace, allowed) => {
  const spec = { user: "someone", groups: [group], resourceAttributes: { verb, namespace, resource: "terraforms" } };
  const { status } = await (await start()).review("/apis/authorization.k8s.io/v1/subjectaccessreviews", spec);
  expect(status).toEqual({ allowed });
});

test("reviews tell whose a token is, and what the caller may do", async () => {
  const { review } = await start();
  const whose = async (token: string) =>
    (await review("/apis/authentication.k8s.io/v1/tokenreviews", { token })).status;
  expect((await whose("viewer")).user).toEqual({
    username: "viewer@example.com",
    groups: ["viewers", "system:authenticated"],
  });
  expect((await whose("unknown")).authenticated).toBeUndefined();
  const spec = { resourceAttributes: { verb: "get", resource: "terraforms" } };
  expect((await review("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", spec, "viewer")).status.allowed).toBe(
    true,
  );
});
