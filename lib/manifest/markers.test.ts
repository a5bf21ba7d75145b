import { describe, expect, test } from "vitest";
import { OTHER_URL, PLAN, REVISION, SOURCES, URL, application, appliedByArgo, appliedByFlux } from "./testing/objects";
import { fluxKustomization, object, terraform, under, yaml, type Raw } from "./testing/objects";
import { APPROVE, edited, refusal, type Files } from "./testing/scene";

const vault = terraform("infra/vault");
const dns = terraform("infra/dns");
const mark = (stack: string) => `# {"$approvePlan": "${stack}"}`;
const MARK = mark("prod/infra/vault");
const changesMarked = (file: string, key = "approvePlan") => ({
  [file]: [`-${key}: "" ${MARK}`, `+${key}: "${PLAN}" ${MARK}`],
});
/** Turns each `@cluster/namespace/name` value into an empty one with that marker. */
const marked = (...documents: unknown[]) =>
  yaml(...documents).replace(/"@([\w/]+)"/g, (_, stack) => `"" ${mark(stack)}`);
const VALUES = { vault: { approvePlan: "@prod/infra/vault" }, dns: { approvePlan: "@prod/infra/dns" } };

describe("a HelmRelease", () => {
  const release = (spec: Record<string, unknown>, name = "stacks") => object("HelmRelease", `infra/${name}`, spec);
  const scene = (files: Files, stacks = [vault, dns]) => ({
    files,
    live: [...SOURCES, ...under(fluxKustomization("apps", "./prod"), appliedByFlux(release({}), stacks))],
  });
  const valuesFrom = [{ kind: "ConfigMap", name: "values" }];
  const configMap = { ...object("ConfigMap", "infra/values"), data: { "values.yaml": marked(VALUES) } };

  test("with two marked stacks changes the one line", () => {
    const result = edited(scene({ "prod/release.yaml": marked(release({ values: VALUES })) }));
    expect(result).toMatchObject({
      diff: changesMarked("prod/release.yaml"),
      warnings: [expect.stringMatching(/^HelmRelease infra\/stacks waits .* Set spec.waitStrategy.name: legacy/)],
    });
    expect(edited(result).diff).toEqual({});
    const released = edited(result, { kind: "release", approvalId: "a1", planName: PLAN, held: null });
    expect(released.diff["prod/release.yaml"]?.[1]).toBe(`+approvePlan: "done-a1" ${MARK}`);
  });

  test("takes the marker from a generated values file", () => {
    const kustomization = {
      namespace: "infra",
      resources: ["release.yaml"],
      configMapGenerator: [{ name: "values", files: ["values.yaml=helm/prod.yaml"] }],
    };
    const files = {
      "prod/kustomization.yaml": yaml(kustomization),
      "prod/release.yaml": yaml(release({ valuesFrom })),
      "prod/helm/prod.yaml": marked(VALUES),
    };
    expect(edited(scene(files)).diff).toEqual(changesMarked("prod/helm/prod.yaml"));
  });

  test("takes it from a ConfigMap, unless another release reads that too", () => {
    const files = { "prod/all.yaml": yaml(release({ valuesFrom }), configMap) };
    expect(edited(scene(files)).diff).toEqual(changesMarked("prod/all.yaml"));
    expect(refusal(scene({ ...files, "prod/more.yaml": yaml(release({ valuesFrom }, "more")) }))).toMatchObject({
      reason: "marker-shared",
      detail: expect.stringContaining("HelmRelease infra/more"),
    });
  });

  // As helm-controller 1.5.5 merged them.
  const targeting = (targetPath: string, valuesKey = "approvePlan") => ({ ...valuesFrom[0], valuesKey, targetPath });
  const keyed = { ...configMap, data: { approvePlan: "@prod/infra/vault", other: "1", "values.yaml": "vault: {}" } };
  const inline = { approvePlan: "", vault: { approvePlan: "" } };
  test.each<[string, object, object[], boolean]>([
    ["with no inline value", {}, [targeting("approvePlan")], true],
    ["inside an inline mapping", inline, [targeting("vault.approvePlan")], true],
    ["at an inline key of the top level", inline, [targeting("approvePlan")], false],
    ["after another targetPath", inline, [targeting("vault.other", "other"), targeting("vault.approvePlan")], false],
    ["after values that have the mapping too", inline, [...valuesFrom, targeting("vault.approvePlan")], false],
    ["before another targetPath of the same", {}, [targeting("approvePlan"), targeting("approvePlan", "other")], false],
  ])("knows whether a targetPath arrives %s", (_, values, from, arrives) => {
    const one = scene({ "prod/all.yaml": marked(release({ values, valuesFrom: from }), keyed) }, [vault]);
    if (arrives) expect(edited(one).diff).toEqual(changesMarked("prod/all.yaml"));
    else expect(refusal(one).detail).toContain("has no effect");
  });

  test("takes no plan's name with a comma, after which Helm would set another value", () => {
    const files = { "prod/all.yaml": marked(release({ valuesFrom: [targeting("approvePlan")] }), keyed) };
    const planName = "plan-a,force=true,b=c-b8e362c206";
    expect(refusal(scene(files, [vault]), { kind: "approve", planName, revision: REVISION }).reason).toBe("bad-value");
  });

  test("takes it from the files of a chart in this repository, if that is packed anew for this release alone", () => {
    const fromGit = (more: object, others: Files = {}) => {
      const sourceRef = { kind: "GitRepository", name: "flux-system", namespace: "flux-system" };
      const own = release({ chart: { spec: { chart: "./chart", sourceRef, ...more } } });
      const files = {
        "prod/release.yaml": yaml(own),
        "chart/values.yaml": marked(VALUES),
        "chart/prod.yaml": marked(VALUES),
        ...others,
      };
      return { files, live: [...SOURCES, ...under(fluxKustomization("apps", "./prod"), appliedByFlux(own, [vault]))] };
    };
    const everyCommit = { reconcileStrategy: "Revision" };
    expect(edited(fromGit(everyCommit)).diff).toEqual(changesMarked("chart/values.yaml"));
    expect(edited(fromGit({ ...everyCommit, valuesFiles: ["chart/prod.yaml"] })).diff).toEqual(
      changesMarked("chart/prod.yaml"),
    );
    expect(refusal(fromGit({})).reason).toBe("never-arrives");
    const staging = { "staging/kustomization.yaml": yaml({ resources: ["../prod/release.yaml"] }) };
    expect(refusal(fromGit(everyCommit, staging)).reason).toBe("marker-shared");
  });

  test("is refused while a manual stack of the same release has no marker", () => {
    const files = { "prod/release.yaml": marked(release({ values: VALUES.vault })) };
    expect(refusal(scene(files))).toMatchObject({
      reason: "marker-missing",
      detail: expect.stringContaining("also makes 1 other stack with"),
      snippet: { file: "prod/release.yaml", lines: `approvePlan: "" ${mark("prod/<namespace>/<name>")}` },
    });

    const approved = edited(scene(files, [vault, terraform("infra/dns", { approvePlan: "auto" })]));
    expect(approved.diff).toEqual(changesMarked("prod/release.yaml"));
    const released = edited(scene(approved.files), { kind: "release", approvalId: "a1", planName: PLAN, held: null });
    expect(released.files["prod/release.yaml"]).toContain("done-a1");
  });

  test("without a marker is refused, with the lines to add", () => {
    expect(refusal(scene({ "prod/release.yaml": yaml(release({ values: { approvePlan: "" } })) }))).toMatchObject({
      reason: "marker-missing",
      snippet: { file: "prod/release.yaml", lines: `spec:\n  values:\n    approvePlan: "" ${MARK}` },
    });
  });

  const having = (...objects: Raw[]): Files => ({ "prod/a.yaml": marked(...objects) });
  test.each([
    ["of another cluster", having(release({ values: { a: "@staging/infra/vault" } }))],
    ["in another team's release", having(release({}), release({ values: VALUES }, "theirs"))],
    ["on another team's stack", having(release({}), terraform("theirs/db", VALUES.vault))],
    ["outside the values", having(release({ releaseName: "@prod/infra/vault" }))],
    ["that later values override", having(release({ valuesFrom, values: { vault: { approvePlan: "" } } }), configMap)],
  ])("a marker %s counts as none", (_, files) => {
    expect(refusal(scene(files)).reason).toBe("marker-missing");
  });

  const staging = { "staging/kustomization.yaml": yaml({ resources: ["../prod/a.yaml"] }) };
  test.each([
    ["given twice", having(release({ values: { a: VALUES.vault, b: VALUES.vault } }))],
    ["in a base that another cluster builds", { ...having(release({ values: VALUES })), ...staging }],
  ])("a marker %s changes nothing", (_, files) => {
    expect(refusal(scene(files)).reason).toBe("marker-shared");
  });

  test("is not approved while the chart says auto, and can't be suspended", () => {
    const files = { "prod/release.yaml": marked(release({ values: VALUES })) };
    expect(refusal(scene(files, [terraform("infra/vault", { approvePlan: "auto" })])).reason).toBe("not-manual");
    expect(refusal(scene(files), { kind: "suspend" })).toMatchObject({
      reason: "templated",
      snippet: { lines: "spec:\n  suspend: true" },
    });
  });
});

describe("an Argo CD Helm application", () => {
  const chart = { "chart/Chart.yaml": "name: stacks\n", "chart/templates/stack.yaml": "{{- range .Values }}\n" };
  const app = (spec: Record<string, unknown>) => application("infra", spec);
  const scene = (files: Files, spec: Record<string, unknown>, others: Raw[] = []) => ({
    files,
    live: [...SOURCES, ...others, ...appliedByArgo(app(spec), [vault, dns])],
  });

  test("has its marker in a values file", () => {
    const source = { repoURL: URL, path: "chart", helm: { valueFiles: ["../envs/prod.yaml"] } };
    expect(edited(scene({ ...chart, "envs/prod.yaml": marked(VALUES) }, { source })).diff).toEqual(
      changesMarked("envs/prod.yaml"),
    );
  });

  test("has it in the chart's own values only if no other Application uses the chart", () => {
    const spec = { source: { repoURL: URL, path: "chart" } };
    const files = { ...chart, "chart/values.yaml": marked(VALUES) };
    expect(edited(scene(files, spec)).diff).toEqual(changesMarked("chart/values.yaml"));
    expect(refusal(scene(files, spec, [application("staging", spec)])).reason).toBe("marker-shared");
  });

  test("has it in a source of values, beside a chart from a registry", () => {
    const sources = [
      { repoURL: "https://charts.example", chart: "stacks", helm: { valueFiles: ["$git/prod.yaml"] } },
      { repoURL: URL, ref: "git" },
    ];
    expect(edited(scene({ "prod.yaml": marked(VALUES) }, { sources })).diff).toEqual(changesMarked("prod.yaml"));
  });

  test.each([
    { helm: { valuesObject: VALUES }, key: "approvePlan" },
    { helm: { values: marked(VALUES) }, key: "approvePlan" },
    { helm: { parameters: [{ name: "vault.approvePlan", value: "@prod/infra/vault" }] }, key: "value" },
  ])("has it in the Application itself: $helm", ({ helm, key }) => {
    const child = app({ source: { repoURL: OTHER_URL, chart: "stacks", helm } });
    const root = application("root", { source: { repoURL: URL, path: "apps" } });
    const live = [...SOURCES, ...under(root, appliedByArgo(child, [vault]))];
    expect(edited({ files: { "apps/infra.yaml": marked(child) }, live }).diff).toEqual(
      changesMarked("apps/infra.yaml", key),
    );
  });

  test("needs one for each stack of the chart, but none for a plain manifest beside it", () => {
    const helmCharts = [{ name: "stacks", valuesInline: VALUES.vault }];
    const listing = (resources: string[]) =>
      scene(
        { "prod/kustomization.yaml": marked({ helmCharts, resources }), "prod/dns.yaml": yaml(dns) },
        { source: { repoURL: URL, path: "prod" } },
      );
    expect(refusal(listing([])).reason).toBe("marker-missing");
    expect(edited(listing(["dns.yaml"])).diff).toEqual(changesMarked("prod/kustomization.yaml"));
  });

  test("has it in the values of a chart that kustomize inflates", () => {
    const files = { "prod/kustomization.yaml": marked({ helmCharts: [{ name: "stacks", valuesInline: VALUES }] }) };
    expect(edited(scene(files, { source: { repoURL: URL, path: "prod" } })).diff).toEqual(
      changesMarked("prod/kustomization.yaml"),
    );
  });
});

describe("a postBuild variable", () => {
  const apps = fluxKustomization("apps", "./prod", {
    postBuild: { substituteFrom: [{ kind: "ConfigMap", name: "plans" }] },
  });
  const scene = (value: string, approvePlan = "${VAULT}", more: Files = {}) => ({
    files: {
      "prod/vault.yaml": yaml(terraform("infra/vault", { approvePlan })),
      "cluster/apps.yaml": yaml(apps),
      "cluster/plans.yaml": marked({ ...object("ConfigMap", "flux-system/plans"), data: { VAULT: value } }),
      ...more,
    },
    live: [...SOURCES, ...under(fluxKustomization("root", "./cluster"), appliedByFlux(apps, [vault]))],
  });
  const own = "@prod/infra/vault";

  test.each(["${VAULT}", "${VAULT:=}"])("%s is followed to the marked line of a ConfigMap", (template) => {
    const result = edited(scene(own, template));
    expect(result.diff).toEqual(changesMarked("cluster/plans.yaml", "VAULT"));
    expect(edited(result).diff).toEqual({});
  });

  test("is followed into a Kustomization that applies itself", () => {
    const root = fluxKustomization("root", "./prod", { postBuild: { substitute: { VAULT: own } } });
    const files = {
      "prod/root.yaml": marked(root),
      "prod/vault.yaml": yaml(terraform("infra/vault", { approvePlan: "${VAULT}" })),
    };
    expect(edited({ files, live: [...SOURCES, ...appliedByFlux(root, [vault])] }).diff).toEqual(
      changesMarked("prod/root.yaml", "VAULT"),
    );
  });

  test("without a marker is refused, with the line to write", () => {
    expect(refusal(scene(""))).toMatchObject({
      reason: "marker-missing",
      snippet: { file: "cluster/plans.yaml", lines: `VAULT: "" ${MARK}` },
    });
  });

  const user = yaml(terraform("infra/dns", { approvePlan: "${VAULT}" }));
  const more = fluxKustomization("more", "./more", { postBuild: apps.spec?.postBuild });
  const elsewhere = { "cluster/more.yaml": yaml(more), "more/dns.yaml": user };
  test.each([
    ["marked for another team's stack", scene("@prod/theirs/db"), "marker-missing"],
    ["that nothing in Git sets", scene(own, "${OTHER}"), "marker-missing"],
    ["that is part of a longer value", scene(own, "plan-${VAULT}"), "templated"],
    ["that falls back to auto", scene(own, "${VAULT:=auto}"), "not-manual"],
    ["that another stack uses", scene(own, "${VAULT}", { "prod/dns.yaml": user }), "marker-shared"],
    ["that another Kustomization uses", scene(own, "${VAULT}", elsewhere), "marker-shared"],
  ])("%s is refused", (_, input, reason) => {
    expect(refusal(input, APPROVE).reason).toBe(reason);
  });
});
