import fc from "fast-check";
import { listAt, pointerTo, put } from "@/lib/syntax/data";
import { firstDocument } from "../build/load";
import { object, terraform, yaml, type Raw } from "./objects";

// Small trees in which every step of a build may carry something from an ordinary object to a stack, or back.

export const KINDS = ["Terraform", "Deployment", "ConfigMap"];
export const NAMES = ["vault", "dns", "web"];
export const WORDS = [...NAMES, "a-vault", "dns-1", "marked", "$"];

export const ASIDE = ["metadata", "annotations", "aside"];

const kind = fc.constantFrom(...KINDS);
const name = fc.constantFrom(...NAMES, ...NAMES, "${name}");
const text = fc.constantFrom("", "plan-1", "marked", "${cs_x}", ...NAMES);
const rarely = <T>(arbitrary: fc.Arbitrary<T>) =>
  fc.oneof({ arbitrary, weight: 1 }, { arbitrary: fc.constant(undefined), weight: 3 });

const raw = fc
  .tuple(kind, name, text)
  .map(([sort, own, approvePlan]): Raw =>
    sort === "Terraform" ? terraform(`infra/${own}`, { approvePlan }) : object(sort, `infra/${own}`, { approvePlan }),
  );

const SPELLINGS: ((plain: string) => string)[] = [
  (plain) =>
    plain.replaceAll("kind: Terraform", 'kind: "\\x54erraform"').replaceAll("name: vault", 'name: "v\\u0061ult"'),
  (plain) => plain.replace(/^kind: (\w{4})(\w+)/gm, 'kind: "$1\\\n  $2"'),
  (plain) => `${plain}\n  : [`,
];
const manifest = fc
  .tuple(fc.array(raw, { minLength: 1, maxLength: 2 }), rarely(fc.constantFrom(...SPELLINGS)))
  .map(([objects, spell]) => (spell ? spell(yaml(...objects)) : yaml(...objects)));

const target = fc.record({
  kind: fc.constantFrom(undefined, ...KINDS, ...KINDS, "(Terraform|ConfigMap)", "Terra.*"),
  name: fc.constantFrom(undefined, ...NAMES, "v.*"),
  annotationSelector: rarely(fc.constantFrom("aside", "!aside")),
});
const operation = fc.oneof(
  { weight: 4, arbitrary: text.map((value) => ({ op: "add", path: "/spec/approvePlan", value })) },
  kind.map((value) => ({ op: "replace", path: "/kind", value })),
  name.map((value) => ({ op: "replace", path: "/metadata/name", value })),
  fc.constant({ op: "copy", from: "/spec/approvePlan", path: "/metadata/name" }),
  text.map((value) => ({ op: "test", path: "/spec/approvePlan", value })),
);
const patch = fc.oneof(
  fc.record({ target, patch: operation.map((one) => yaml([one])) }),
  fc.record({
    target: fc.option(target, { nil: undefined, freq: 3 }),
    patch: fc.tuple(raw, rarely(fc.constant("delete"))).map(([one, $patch]) => yaml({ ...one, $patch })),
    options: rarely(fc.constantFrom({ allowKindChange: true }, { allowNameChange: true })),
  }),
);
const annotating = { target: {}, patch: yaml([{ op: "add", path: pointerTo(ASIDE), value: "set" }]) };
const field = fc.constantFrom("spec.approvePlan", "spec.approvePlan", "metadata.name", "kind");
const replacement = fc.record({
  source: fc.record({ kind, name: rarely(name), fieldPath: field }),
  targets: fc
    .record({
      select: target,
      fieldPaths: field.map((one) => [one]),
      options: rarely(fc.constant({ delimiter: "-", index: 1 })),
    })
    .map((one) => [one]),
});
const generator = fc.record({
  name,
  behavior: fc.constantFrom(undefined, "merge", "replace"),
  literals: text.map((value) => [`key=${value}`]),
});

const kustomization = (listed: string[], always: string[]) =>
  fc
    .record({
      resources: fc.subarray(listed, { minLength: listed.length - 1 }).map((own) => [...always, ...own]),
      namespace: rarely(fc.constantFrom("infra", "marked")),
      namePrefix: rarely(fc.constant("a-")),
      nameSuffix: rarely(fc.constant("-1")),
      commonLabels: rarely(text.map((value) => ({ label: value }))),
      patches: fc.array(patch, { maxLength: 2 }),
      replacements: rarely(replacement.map((one) => [one])),
      configMapGenerator: rarely(generator.map((one) => [one])),
    })
    .map((spec) => yaml(spec));

const FILES: Record<string, fc.Arbitrary<string>> = {
  "base/kustomization.yaml": kustomization(["a.yaml", "b.yaml", "c.yaml"], []),
  "prod/kustomization.yaml": kustomization(["a.yaml", "../apps"], ["../base"]),
  "apps/kustomization.yaml": kustomization(["a.yaml", "b.yaml"], []),
  "staging/nested/kustomization.yaml": kustomization(["../../base"], []),
  ...Object.fromEntries(
    ["base/a", "base/b", "base/c", "prod/a", "apps/a", "apps/b", "staging/a"].map((path) => [`${path}.yaml`, manifest]),
  ),
};

/** `prod` has a kustomization, `staging` is scanned, and both take `base`. */
export const randomTree = fc.record(FILES);

/** A patch that sets `ASIDE` on every object, at some place among those of `prod`. */
export function annotated(files: Record<string, string>, at: number): { file: string; text: string } {
  const file = "prod/kustomization.yaml";
  const spec = firstDocument(files[file]);
  return { file, text: yaml(put(spec, ["patches"], listAt(spec, "patches").toSpliced(at, 0, annotating))) };
}

/** Another text for a file, a new file, or a file less. */
export const randomRewrite = fc.oneof(
  ...Object.entries({ ...FILES, "staging/b.yaml": manifest }).map(([file, own]) =>
    fc.record({ file: fc.constant(file), text: fc.option(own, { freq: 8 }) }),
  ),
);
