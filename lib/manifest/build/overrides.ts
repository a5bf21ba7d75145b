import { get, mappingAt, pick } from "@/lib/syntax/data";
import type { ObjectRef } from "../live";
import { readArgoSource, type ArgoSource } from "../live-specs";
import type { View } from "../view";
import { firstDocument } from "./load";
import type { Place } from "./resource";

/** The files in a source's folder that Argo CD merges over the source. Outside its own namespace, a name has a prefix. */
export function overrideFiles(view: View, path: string, { namespace, name }: ObjectRef): string[] {
  return ["", `-${name}`, `-${namespace}_${name}`].flatMap((suffix) => {
    const found = view.find("", `./${path}/.argocd-source${suffix}.yaml`);
    return found.kind === "file" ? [found.path] : [];
  });
}

/** The source with what those files say, but for inline Helm values. A list replaces the source's. */
export function overridden(view: View, source: ArgoSource, files: string[]): ArgoSource {
  return files.reduce((current, file) => {
    const written = firstDocument(view.text(file));
    const over = readArgoSource(written);
    const given = <T extends object>(read: T, key: string): Partial<T> =>
      pick(read, Object.keys(mappingAt(written, key))) as Partial<T>;
    return {
      ...current,
      plugin: current.plugin || over.plugin,
      helm: current.helm || over.helm,
      valueFiles: get(written, "helm", "valueFiles") === undefined ? current.valueFiles : over.valueFiles,
      directory: { ...current.directory, ...given(over.directory, "directory") },
      overlay: { ...current.overlay, ...given(over.overlay, "kustomize") },
    };
  }, source);
}

export function helmOverrides(view: View, files: string[]): { value: unknown; place: Place }[] {
  return files.map((file) => ({
    value: get(firstDocument(view.text(file)), "helm"),
    place: { file, steps: [{ document: 0 }, "helm"] },
  }));
}
