import { expect, test } from "vitest";
import { deliveryOfStack } from "../delivery";
import { kustomization, MANIFESTS, notReady, rawStack, sightOf, source, stackOf } from "@/lib/stack/testing/fleet";
import { appliedStatus, condition, pendingStatus, PLAN } from "@/lib/stack/testing/objects";
import { fittingRange, historyOf } from "./history";
import { resultsOf } from "./model";
import { runsPerDay } from "./runs";
import { stackFindings } from "./stack-checks";

function findingsOf({ spec, status, labels, code = source(), applier = kustomization(["app"]), seesAll, facts }: any) {
  const raw = rawStack("app", spec, status, labels);
  const sight = sightOf([raw, MANIFESTS, ...[code, applier].filter(Boolean)], seesAll);
  return stackFindings(stackOf(raw), deliveryOfStack(sight, stackOf(raw)), { state: stackOf(raw).phase, ...facts });
}
const from = (kind, spec = {}) => ({ spec: { sourceRef: { kind, name: "code" } }, code: source(spec, {}, kind) });
const argo = (syncPolicy) => ({
  labels: { "argocd.argoproj.io/instance": "apps" },
  applier: {
    apiVersion: "argoproj.io/v1alpha1",
    kind: "Application",
    metadata: { name: "apps", namespace: "argocd" },
    spec: { destination: { name: "in-cluster" }, source: { repoURL: "https://git.example/a.git" }, syncPolicy },
    status: { resources: [{ group: "infra.contrib.fluxcd.io", kind: "Terraform", namespace: "infra", name: "app" }] },
  },
});
const HELD = source({ ref: { commit: "abc" } });
const AFTER_FAILED_APPLY = {
  ...pendingStatus,
  conditions: [...pendingStatus.conditions, condition("Apply", "False", "TerraformAppliedFail", "Error")],
};
const MANIFEST_CHECKS = ["manifest", "manifest-version", "manifest-pull"];

test.each([
  ["a ready stack", {}, []],
  ["a plan that waits", { status: pendingStatus }, []],
  ["kubectl apply", { labels: {}, applier: null }, MANIFEST_CHECKS],
  ["Argo CD in a cluster that we don't watch", { ...argo({}), applier: null }, []],
  ["a copied label", { applier: kustomization([]) }, MANIFEST_CHECKS],
  ["break-the-glass", { spec: { breakTheGlass: true } }, ["shell"]],
  ["a bucket", from("Bucket"), ["code-version"]],
  ["an image's latest", from("OCIRepository"), ["code-version"]],
  ["an image's version range", from("OCIRepository", { ref: { semver: "1.x" } }), []],
  ["a missing source", { code: null }, ["code-pull"]],
  ["a failing source", { code: source({}, notReady("GitOperationFailed")) }, ["code-pull"]],
  ["a fixed commit", { code: HELD }, ["code-pull"]],
  ["an approval's hold", { code: HELD, spec: { approvePlan: PLAN }, status: pendingStatus }, []],
  ["a hold and an approval left in Git", { code: HELD, spec: { approvePlan: PLAN } }, ["code-pull"]],
  ["a suspended Kustomization", { applier: kustomization(["app"], { suspend: true }) }, ["manifest-pull"]],
  ["Argo CD, synced by hand", argo({}), ["manifest-pull", "self-heal"]],
  ["Argo CD, healing itself", argo({ automated: { selfHeal: true } }), []],
  ["suspension", { spec: { suspend: true } }, ["running"]],
  ["no drift detection", { spec: { disableDriftDetection: true } }, ["drift"]],
  ["a weekly interval", { spec: { interval: "168h" } }, ["drift"]],
  ["plans only", { spec: { planOnly: true } }, ["applies"]],
  ["drift", { status: notReady("DriftDetected") }, ["matches"]],
  ["a plan that waits to fix drift", { status: pendingStatus, facts: { hasOpenDrift: true } }, ["matches"]],
  ["a plan that waits after a failed apply", { status: AFTER_FAILED_APPLY }, ["matches"]],
  ["a hold that is released in Git", { code: HELD, spec: { approvePlan: PLAN }, facts: { isReleased: true } }, []],
])("the misses of %s", (_, given, misses) => {
  const missed = Object.entries(findingsOf(given)).filter(([, { result }]) => result === "missed");
  expect(missed.map(([id]) => id)).toEqual(misses);
});

test("what can't be read is neither met nor missed, and a miss outweighs it", () => {
  const blind = { labels: {}, applier: null, code: null, seesAll: false };
  expect(resultsOf(findingsOf(blind))).toEqual({
    declarative: "unknown",
    versioned: "unknown",
    pulled: "unknown",
    reconciled: "met",
  });
  expect(resultsOf(findingsOf({ ...blind, spec: { breakTheGlass: true } })).declarative).toBe("missed");
});

const drifted = { ...notReady("DriftDetected"), reconciliationFailures: 3 };
test.each([
  ["ready", {}, appliedStatus(), 24],
  ["waiting for approval", {}, pendingStatus, 0],
  ["suspended", { suspend: true }, appliedStatus(), 0],
  ["drifted", {}, drifted, 5760],
  ["backing off", { retryInterval: "1m", retryStrategy: "ExponentialBackoff" }, drifted, 180],
  ["at its longest pause", { retryStrategy: "ExponentialBackoff", maxRetryInterval: "1m" }, drifted, 1440],
  ["given up", {}, { conditions: [...drifted.conditions, condition("Stalled", "True", "RetryLimitReached")] }, 0],
])("runs a day of an hourly stack that is %s", (_, spec, status, now) => {
  expect(runsPerDay(stackOf(rawStack("app", { interval: "1h", ...spec }, status)))).toMatchObject({ usual: 24, now });
});

test("the charts count a stack once a day, and show nothing for the days before the records", () => {
  const day = (n, hour = 12) => new Date(Date.UTC(2026, 0, n, hour)).toISOString();
  const span = (stack, kind, startedAt, endedAt) => ({ stack, kind, startedAt, endedAt });
  const history = historyOf(
    {
      waits: [10, 1000, 30]
        .map((seconds) => ({ stack: "a", approvedAt: day(15), seconds }))
        .concat({ stack: "b", approvedAt: day(16), seconds: 50 }),
      spans: [
        span("a", "drift", day(1), null),
        span("b", "drift", day(14), day(15)),
        span("a", "failure", day(13, 1), day(13, 2)),
        span("a", "failure", day(13, 5), day(13, 6)),
        span("b", "failure", day(17), null),
      ],
      stackCount: 4,
      recordedSince: day(12),
    },
    "7d",
    Date.parse(day(16)),
  );
  expect(history).toMatchObject({
    approvals: 4,
    timeToApproval: { values: [null, null, null, null, null, 30, 50], overall: 40 },
    drifted: { values: [null, null, 1, 1, 2, 2, 1], overall: 2 },
    failureRate: { values: [null, null, 0, 0.25, 0, 0, 0.25], overall: 0.5 },
  });
  expect([16, 12, 1].map((n) => fittingRange(day(n, 0), Date.parse(day(16))))).toEqual(["24h", "7d", "30d"]);
});
