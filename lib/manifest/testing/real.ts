import { execFileSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { parseAllDocuments } from "yaml";
import { test } from "vitest";
import { missing, requireProgram } from "@/e2e/harness/programs";
import { differences, get, listAt, mappingAt, same, textAt } from "@/lib/syntax/data";
import { appliedByFlux, extend, yaml, type Raw } from "./objects";
import type { Files } from "./scene";

/** `test`, skipped where the program can't be had. */
export const testWith = (program: "flux" | "kustomize") =>
  test.extend<{ found: void }>({
    found: [({ skip }, run) => (missing(program) ? skip(missing(program)!) : run()), { auto: true }],
  });

export function writeFiles(root: string, files: Files): void {
  for (const [path, file] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    if (typeof file === "string") writeFileSync(join(root, path), file);
    else symlinkSync(file.link, join(root, path));
  }
}

export function readFiles(root: string): Files {
  const paths = readdirSync(root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(paths.map((path) => [relative(root, path), readFileSync(path, "utf8")]));
}

function inCheckout<T>(files: Files, work: (root: string) => T): T {
  const folder = mkdtempSync(join(tmpdir(), "countersign-manifest-"));
  try {
    writeFiles(join(folder, "repo"), files);
    return work(join(folder, "repo"));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function run(program: string, args: string[]): Raw[] {
  // It ends long before its garbage matters.
  const env = { ...process.env, GOGC: "off" };
  const output = execFileSync(requireProgram(program), args, { env, encoding: "utf8", stdio: "pipe" });
  return parseAllDocuments(output).flatMap((document) => document.toJS() ?? []);
}

export function kustomizeBuild(files: Files, path: string): Raw[] {
  return inCheckout(files, (root) =>
    run("kustomize", ["build", "--load-restrictor=LoadRestrictionsNone", join(root, path)]),
  );
}

/** What the ConfigMap or Secret of that name holds. */
export type Variables = (name: string) => object;

/** A cluster's objects, from the real `flux build` of a Kustomization and of those that it makes in turn. */
export function fluxCluster(files: Files, top: Raw, variables: Variables = () => ({})): Raw[] {
  return inCheckout(files, (root) => {
    const apply = (applier: Raw): Raw[] => {
      const file = join(root, "..", "applier.yaml");
      const path = join(root, textAt(applier, "spec", "path"));
      if (applier.metadata.name === "countersign-approvals" || !existsSync(path)) return [applier];
      // With no cluster to ask, flux takes only the variables that are written inline.
      const inline = listAt(applier, "spec", "postBuild", "substituteFrom").flatMap((from) =>
        variables(textAt(from, "name")),
      );
      writeFileSync(
        file,
        yaml(
          inline.reduce<Raw>(
            (one, from) =>
              extend(one, {
                spec: {
                  postBuild: { substitute: { ...from, ...mappingAt(applier, "spec", "postBuild", "substitute") } },
                },
              }),
            applier,
          ),
        ),
      );
      const flags = [
        "--namespace",
        applier.metadata.namespace ?? "",
        "--path",
        path,
        "--kustomization-file",
        file,
        "--dry-run",
        "--strict-substitute",
      ];
      const built = run("flux", ["build", "kustomization", applier.metadata.name, ...flags]);
      const isSelf = (item: Raw) => item.kind === "Kustomization" && item.metadata.name === applier.metadata.name;
      const [self = applier, ...objects] = appliedByFlux(built.find(isSelf) ?? applier, built);
      const rest = objects.filter((item) => !isSelf(item));
      // Flux goes on to apply the Kustomization that it has just updated.
      const isUpdated = !same(self.spec, applier.spec);
      return isUpdated
        ? apply(self)
        : [self, ...rest.flatMap((item) => (item.kind === "Kustomization" ? apply(item) : [item]))];
    };
    return apply(top);
  });
}

/** Each field that differs between two builds, as `Kind namespace/name path=value`. */
export function changesBetween(before: Raw[], after: Raw[]): string[] {
  const byId = (objects: Raw[]) =>
    Object.fromEntries(
      objects.map((item) => [
        `${item.kind} ${item.metadata.namespace}/${item.metadata.name}`,
        { ...item, status: null },
      ]),
    );
  const fresh = byId(after);
  return differences(byId(before), fresh)
    .map(([id = "", ...path]) => {
      const value = get(fresh, id, ...path);
      return path.length === 0
        ? `${id} ${value ? "added" : "removed"}`
        : `${id} ${path.join(".")}=${typeof value === "object" ? "…" : value}`;
    })
    .sort();
}
