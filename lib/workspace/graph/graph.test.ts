import fc from "fast-check";
import { expect, test } from "vitest";
import { deliveryOfStack, workspaceDeliveries } from "../delivery";
import {
  kustomization,
  MANIFESTS,
  notReady,
  rawStack,
  sightOf,
  source,
  stackOf,
  waitsFor,
} from "@/lib/stack/testing/fleet";
import { pendingStatus } from "@/lib/stack/testing/objects";
import { blockersOf } from "./blockers";
import { buildGraph } from "./build";
import { changedOutputs, downstreamOf, namespacesBelow } from "./downstream";
import { adviceOnWait } from "./waits";
import { linesOf } from "./lines";
import { MAX_NODES, onlyClusterOf, viewOf } from "./view";

const DEPLOYMENT = { cluster: "prod", kind: "Deployment" };
const after = (...names) => ({ dependsOn: names.map((name) => ({ name })) });
const writes = (name, outputs?) => ({ writeOutputsToSecret: { name, outputs } });
const reads = (name) => ({ varsFrom: [{ kind: "Secret", name }] });
const workload = (name, secret, namespace = "infra") => ({ ...DEPLOYMENT, namespace, name, readsSecrets: [secret] });
const stateOf = ({ phase }) => phase;
const names = (nodes) => nodes.map(({ name }) => name);

function graphOf(raws, { workloads = [] as any[], missing = [] as string[], code = source() } = {}) {
  const sight = sightOf([...raws, code, MANIFESTS, kustomization(raws.map(({ metadata }) => metadata.name))]);
  return buildGraph(
    { stacks: raws.map((raw) => stackOf(raw)), workspaces: [], workloads, missing: new Set(missing), stateOf },
    { ofStack: (stack) => deliveryOfStack(sight, stack), ofWorkspace: workspaceDeliveries(sight) },
  );
}
const blockers = (graph) =>
  blockersOf(graph).map(({ cause, blocked, isCycle }) => [cause.name, names(blocked), isCycle]);

test("a chain of waits is blamed on its head, and a ready dependency on nothing", () => {
  const graph = graphOf([
    rawStack("a", {}, pendingStatus),
    rawStack("ready"),
    rawStack("b", after("ready", "a"), waitsFor("a")),
    rawStack("c", after("b"), waitsFor("b")),
    rawStack("not-waiting-yet", after("a")),
  ]);
  expect(blockers(graph)).toEqual([["a", ["b", "c"], false]]);
});

test("a circle is called one, from whichever stack it is found", () => {
  const graph = graphOf([
    rawStack("tail", after("behind"), waitsFor("behind")),
    rawStack("behind", after("b"), waitsFor("b")),
    rawStack("a", after("b"), waitsFor("b")),
    rawStack("b", after("a"), waitsFor("a")),
  ]);
  expect(blockers(graph)).toEqual([["b", ["behind", "a", "tail"], true]]);
});

test("a dependency that is hidden shows no state, and one that is gone says so", () => {
  const graph = graphOf([rawStack("a", after("hidden", "gone", "fine"), waitsFor("hidden"))], {
    missing: ["prod/infra/gone"],
  });
  expect(blockersOf(graph).map(({ cause }) => [cause.name, cause.trouble, cause.state])).toEqual([
    ["hidden", undefined, undefined],
    ["gone", "Missing", undefined],
  ]);
});

test.each([
  ["gone", "prod/infra/gone doesn't exist. Add it, or take it out of the dependsOn of prod/infra/app."],
  ["app", "It is in a dependency cycle: prod/infra/app → prod/infra/app. Take one dependsOn out in Git."],
  [
    "back",
    "It is in a dependency cycle: prod/infra/app → prod/infra/back → prod/infra/app. Take one dependsOn out in Git.",
  ],
  [
    "x",
    "It waits behind a dependency cycle: prod/infra/x → prod/infra/y → prod/infra/x. Take one dependsOn out in Git.",
  ],
  ["orphan", "prod/infra/gone doesn't exist. Add it, or take it out of the dependsOn of prod/infra/orphan."],
  [
    "hidden",
    "The wait begins at prod/infra/hidden, which you can't see here. Check its name, or ask the team that owns it.",
  ],
  ["middle", "The wait begins at prod/infra/head. Approve or fix that stack, and this one goes on by itself."],
])("a stack that waits for %s is told what the graph knows", (name, advice) => {
  const links = { app: name, back: "app", x: "y", y: "x", orphan: "gone", middle: "head" };
  const raws = Object.entries(links).map(([one, other]) => rawStack(one, after(other), waitsFor(other)));
  const graph = graphOf([...raws, rawStack("head", {}, pendingStatus)], { missing: ["prod/infra/gone"] });
  expect(adviceOnWait(graph, stackOf(raws[0]))).toBe(advice);
});

test("a failing source keeps changes from its stacks, and is not blamed for their waits", () => {
  const other = { sourceRef: { kind: "GitRepository", name: "manifests" } };
  const graph = graphOf([rawStack("a", {}, pendingStatus), rawStack("b", { ...after("a"), ...other }, waitsFor("a"))], {
    code: source({}, notReady("GitOperationFailed")),
  });
  expect(blockers(graph)).toEqual([
    ["a", ["b"], false],
    ["code", ["a"], false],
  ]);
});

test("whatever the dependencies, every waiting stack has a first cause", () => {
  const dependencies = fc.array(fc.uniqueArray(fc.nat(7), { maxLength: 3 }), { minLength: 8, maxLength: 8 });
  fc.assert(
    fc.property(dependencies, (all) => {
      const raws = all.map((on, at) =>
        rawStack(`s${at}`, after(...on.map((n) => `s${n}`)), on.length > 0 ? waitsFor(`s${on[0]}`) : pendingStatus),
      );
      const found = blockersOf(graphOf(raws));
      const explained = new Set(
        found.flatMap(({ cause, blocked, isCycle }) => names(isCycle ? [cause, ...blocked] : blocked)),
      );
      expect([...explained].sort()).toEqual(all.flatMap((on, at) => (on.length > 0 ? `s${at}` : [])));
    }),
    { seed: 1, numRuns: 50 },
  );
});

test("a source's line goes to the first stack of a chain, and to one of a circle", () => {
  const raws = [rawStack("a"), rawStack("b", after("a")), rawStack("x", after("y")), rawStack("y", after("x"))];
  const fed = (code) =>
    linesOf(viewOf(graphOf(raws, { code }), { show: "all" })!.edges).flatMap(({ relation, to }) =>
      relation === "code" ? to.at(-1) : [],
    );
  expect(fed(source())).toEqual(["a", "y"]);
  expect(fed(source({}, notReady("GitOperationFailed")))).toEqual(["a", "b", "x", "y"]);
});

const OUTPUTS = [
  rawStack("db", writes("db-out", ["dsn"])),
  rawStack("app", { ...reads("db-out"), ...writes("app-out") }),
  rawStack("next", after("db")),
  rawStack("alone", { ...writes("unread"), ...reads("not-an-output") }),
];
const WORKLOADS = [workload("api", "db-out"), workload("web", "app-out"), workload("namesake", "db-out", "other")];

test("a focus shows what is upstream and downstream, and not the others of its source", () => {
  const graph = graphOf(OUTPUTS, { workloads: WORKLOADS });
  const shown = names(viewOf(graph, { focus: "Terraform/prod/infra/app" })!.nodes);
  expect(shown.sort()).toEqual(["app", "app-out", "apps", "code", "db", "db-out", "manifests", "web"]);
  expect(viewOf(graph, { focus: "Secret/prod/infra/not-an-output" })).toBeNull();
  expect(names(viewOf(graph, {})!.nodes)).not.toContain("alone");
  expect(names(viewOf(graph, { q: "alone" })!.nodes)).toContain("alone");
});

test("of a thousand, the blocked ones are drawn first, and the rest is counted", () => {
  const many = Array.from({ length: 1000 }, (_, at) => rawStack(`s${at}`));
  const view = viewOf(graphOf([...many, rawStack("y", {}, pendingStatus), rawStack("z", after("y"), waitsFor("y"))]), {
    show: "all",
  })!;
  expect([view.nodes.length, view.total]).toEqual([MAX_NODES, 1005]);
  expect(names(view.nodes)).toEqual(expect.arrayContaining(["y", "z"]));
  const shown = new Set(view.nodes.map(({ id }) => id));
  expect(view.edges.filter(({ from, to }) => !shown.has(from) || !shown.has(to))).toEqual([]);
});

test("the namespaces below a stack hold all that its outputs reach", () => {
  const [namespace, name] = [fc.constantFrom("a", "b", "c", "d"), fc.constantFrom("x", "y")];
  const ref = fc.record({ cluster: fc.constant("prod"), namespace, name });
  const links = fc.record({
    dependsOn: fc.array(ref, { maxLength: 2 }),
    outputsSecret: fc.option(name),
    readsSecrets: fc.array(name, { maxLength: 1 }),
  });
  const fleets = fc.uniqueArray(fc.tuple(ref, links), { minLength: 1, selector: ([one]) => one.namespace + one.name });
  const plain = stackOf(rawStack("x"));
  fc.assert(
    fc.property(fleets, (parts) => {
      const all = parts.map(([place, linked]) => ({ ...plain, ...place, ...linked }));
      const reach = (stacks) =>
        downstreamOf(buildGraph({ stacks, workspaces: [], workloads: [], missing: new Set(), stateOf }), all[0]!, [
          "dsn",
        ]);
      const below = namespacesBelow(all[0]!, all);
      expect(reach(all.filter((one) => below.has(one.namespace)))).toEqual(reach(all));
    }),
    { seed: 1, numRuns: 500 },
  );
  expect([...namespacesBelow(plain, [plain, { ...plain, namespace: "other" }])]).toEqual([plain.namespace]);
});

test("an output reaches the readers of its Secret only if it is written there", () => {
  const reach = (output) =>
    downstreamOf(graphOf(OUTPUTS, { workloads: WORKLOADS }), stackOf(OUTPUTS[0]), [output]).affected.map(
      ({ node, how, through }) => [node.name, how, through?.name],
    );
  expect(reach("dsn")).toEqual([
    ["app", "reads", undefined],
    ["api", "reads", undefined],
    ["next", "dependsOn", undefined],
    ["web", "reads", "app"],
  ]);
  expect(reach("port")).toEqual([["next", "dependsOn", undefined]]);
  const output = (key, op) => ({ kind: "value" as const, key, op });
  expect(changedOutputs([output("a", "same"), output("b", "remove")])).toEqual(["b"]);
});

test("a focus on a stack needs one cluster, and one on an Application all", () => {
  const queries = [
    { focus: "Terraform/prod/infra/a", cluster: "other" },
    { focus: "Application/hub/argocd/a" },
    { cluster: "prod" },
  ];
  expect(queries.map(onlyClusterOf)).toEqual(["prod", undefined, "prod"]);
});
