import { describe, expect, test } from "vitest";
import { appliedByFlux, application, fluxKustomization, SOURCES, terraform, URL } from "../testing/objects";
import { type Raw, withOwnCode, yaml } from "../testing/objects";
import { filesEdited, refusal, type Scene, treeOf } from "../testing/scene";

// Files are passed over by their text, before any is parsed. No way to write an object may hide it from that.

const SPELLINGS: Record<string, (object: Raw) => string> = {
  JSON: (object) => JSON.stringify(object),
  "JSON with escaped slashes": (object) => JSON.stringify(object).replaceAll("/", "\\/"),
  "JSON with character codes": (object) => JSON.stringify(object).replaceAll("o", "\\u006f"),
  "a List with CRLF": (object) => yaml({ kind: "List", items: [object] }).replaceAll("\n", "\r\n"),
  "escaped line breaks": (object) => yaml(object).replace(/^(kind|apiVersion): (.{4})(.*)/gm, '$1: "$2\\\n  $3"'),
  anchors: ({ kind, ...rest }) => `head: &head { kind: ${kind} }\n<<: *head\n${yaml(rest)}`,
};
const READERS = {
  Kustomization: fluxKustomization("far", "./base", { kubeConfig: { secretRef: { name: "far" } } }),
  Application: application("far", { source: { repoURL: URL, path: "base" }, destination: { name: "far" } }),
};

function scene(stacks: Raw[], more: Record<string, string>): Scene {
  const beside = Object.keys(more).flatMap((path) => /^prod\/(.*)/.exec(path)?.[1] ?? []);
  return {
    files: {
      "base/vault.yaml": yaml(...stacks),
      "base/kustomization.yaml": yaml({ resources: ["vault.yaml"] }),
      "prod/kustomization.yaml": yaml({ resources: ["../base", ...beside] }),
      ...more,
    },
    live: [...SOURCES, ...appliedByFlux(fluxKustomization("apps", "./prod"), stacks)],
  };
}

const vault = [terraform("infra/vault")];

test("without a second reader the base is edited", () => {
  expect(filesEdited(scene(vault, {}))).toEqual(["base/vault.yaml"]);
});

describe.each(Object.entries(SPELLINGS))("written in %s", (_, spell) => {
  test.each(Object.entries(READERS))("a second %s keeps the approval out of the base", (_, reader) => {
    for (const file of ["prod/far.yaml", "clusters/staging/apps.yaml"])
      expect(filesEdited(scene(vault, { [file]: spell(reader) }))).toEqual(["prod/kustomization.yaml"]);
  });

  test("a second user of the source keeps it from being held", () => {
    const [other] = withOwnCode("dns");
    expect(refusal(scene(withOwnCode(), { "prod/dns.yaml": spell(other) })).reason).toBe("source-shared");
  });
});

test("a manifest that can't be read, as one in UTF-16, may be a second reader", () => {
  const file = "clusters/staging/apps.yaml";
  const given = scene(vault, { [file]: "" });
  const { entries, read } = treeOf(given.files);
  const tree = { entries, read: (path: string) => (path === file ? undefined : read(path)) };
  expect(refusal({ ...given, context: { tree } }).detail).toContain(file);
});
