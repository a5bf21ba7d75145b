import { expect, onTestFinished, test, vi } from "vitest";
import { type EditContext, Editor, editTree } from "@/lib/manifest/edit";
import { attempt } from "@/lib/manifest/pause";
import { appliedByFlux, fluxKustomization, object, SOURCES, URL } from "@/lib/manifest/testing/objects";
import { withOwnCode, yaml } from "@/lib/manifest/testing/objects";
import { APPROVE, fleetOf, stackOf, treeOf } from "@/lib/manifest/testing/scene";
import { parseValues } from "@/lib/manifest/yaml/parse";
import { inTurns } from "./in-turns";

vi.mock("@/lib/manifest/yaml/parse", { spy: true });

const names = ["vault", "dns", "queue"];
const requests = names.map((name) => ({ stack: stackOf(`prod/infra/${name}`), intent: APPROVE }));

/** Each stack is among other things in a folder of its own, and all are under one Kustomization that applies itself. */
function monorepo(): EditContext {
  const root = fluxKustomization("apps", "./prod");
  const files: Record<string, string> = {
    "prod/sync.yaml": yaml(root),
    "prod/kustomization.yaml": yaml({
      resources: ["sync.yaml", ...names.map((name) => `../${name}`)],
      commonAnnotations: { owner: "platform" },
    }),
  };
  for (const name of names) {
    files[`${name}/kustomization.yaml`] = yaml({ resources: ["web.yaml", "stack.yaml", "settings.yaml"] });
    files[`${name}/stack.yaml`] = yaml(...withOwnCode(name, `${name}-code`));
    files[`${name}/web.yaml`] = yaml(object("Deployment", `infra/${name}`, { bystander: true }));
    files[`${name}/settings.yaml`] = yaml(object("ConfigMap", `infra/${name}`, { bystander: true }));
  }
  const live = [
    ...SOURCES,
    ...appliedByFlux(root, [root, ...names.flatMap((name) => withOwnCode(name, `${name}-code`))]),
  ];
  return { fleet: fleetOf(live), tree: treeOf(files), urls: [URL], holds: true };
}

test("approvals are proved without parsing the objects around them", () => {
  vi.mocked(parseValues).mockClear();
  expect(editTree(requests, monorepo())).toMatchObject({
    value: { edits: names.map((name) => ({ path: `${name}/stack.yaml` })) },
  });
  const parsed = vi.mocked(parseValues).mock.calls.map(([text]) => text);
  expect(parsed.filter((text) => text.includes("kind: Terraform"))).not.toEqual([]);
  expect(parsed.filter((text) => text.includes("bystander"))).toEqual([]);
});

test("an edit that is broken off wherever it may be comes out the same", () => {
  const editor = new Editor(requests, monorepo());
  const next = () =>
    attempt(
      () => editor.next(),
      () => true,
    );
  let [ended, attempts] = [next(), 1];
  for (; !ended?.value && attempts < 1000; attempts++) ended = next();
  expect(attempts).toBeGreaterThan(20);
  expect(ended?.value).toEqual(editTree(requests, monorepo()));
});

test("so does a long file", () => {
  const objects = Array.from({ length: 400 }, (_, index) => object("ConfigMap", `infra/long-${index}`));
  const next = () =>
    attempt(
      () => parseValues(yaml(...objects)),
      () => true,
    );
  let [ended, attempts] = [next(), 1];
  for (; !ended && attempts < 1000; attempts++) ended = next();
  expect(attempts).toBeGreaterThan(3);
  expect(ended?.value).toEqual(objects);
});

test("other work has its turn while an edit takes long", async () => {
  let now = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => (now += 8));
  let [rounds, isOver] = [0, false];
  const count = () => isOver || setImmediate(() => (rounds++, count()));
  count();
  const context = monorepo();
  const result = await inTurns(() => editTree(requests, context));
  isOver = true;
  clock.mockRestore();
  expect(result.ok).toBe(true);
  expect(rounds).toBeGreaterThan(5);
});

/** On a machine where each look at the clock is `stepMs` later. */
async function onClock<T>(stepMs: number, work: () => T): Promise<{ result: T; attempts: number }> {
  let [now, attempts] = [0, 0];
  const clock = vi.spyOn(performance, "now").mockImplementation(() => (now += stepMs));
  onTestFinished(() => clock.mockRestore());
  const result = await inTurns(() => {
    if (++attempts > 200) throw new Error("It never ends.");
    return work();
  });
  return { result, attempts };
}

test("on a slow machine an edit still ends, where replacements search a build that is not yet remembered", async () => {
  const [vault, code] = withOwnCode();
  const names = Array.from({ length: 20 }, (_, index) => `settings-${index}`);
  const replacements = names.map((name) => ({
    source: { kind: "ConfigMap", name },
    targets: [{ select: { kind: "Deployment" }, fieldPaths: ["spec.from"] }],
  }));
  const files = {
    "prod/kustomization.yaml": yaml({ resources: ["stack.yaml", "settings.yaml"], replacements }),
    "prod/stack.yaml": yaml(vault, code),
    "prod/settings.yaml": yaml(...names.map((name) => object("ConfigMap", `infra/${name}`))),
  };
  const fleet = fleetOf([...SOURCES, ...appliedByFlux(fluxKustomization("apps", "./prod"), [vault, code])]);
  const context = { fleet, tree: treeOf(files), urls: [URL], holds: true };
  const editor = new Editor(requests.slice(0, 1), context);
  const { result, attempts } = await onClock(100, () => editor.next());
  expect(attempts).toBeGreaterThan(3);
  expect(result).toMatchObject({ value: { edits: [{ path: "prod/stack.yaml" }] } });
});

test("more long files at once than can be kept half parsed all come to an end", async () => {
  const files = Array.from({ length: 10 }, (_, file) =>
    Array.from({ length: 150 }, (_, index) => object("ConfigMap", `infra/many-${file}-${index}`)),
  );
  const texts = files.map((objects) => yaml(...objects));
  const parsed = await Promise.all(texts.map((text) => onClock(10_000, () => parseValues(text))));
  expect(parsed.map(({ result }) => result)).toEqual(files);
});
