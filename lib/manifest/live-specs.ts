import { withoutCredentials } from "@/lib/mask/credentials";
import { get, isMapping, listAt, mappingAt, pick, same, textAt, textsAt, type Mapping } from "@/lib/syntax/data";
import { reducePatches } from "./live-patches";
import { parseValues } from "./yaml/parse";

/** What an applier lays over the kustomization at its path. */
export interface Overlay {
  namespace: string;
  namePrefix: string;
  nameSuffix: string;
  components: string[];
  patches: Mapping[];
}

interface Reference {
  kind: string;
  name: string;
  optional: boolean;
}

export interface PostBuild {
  substitute: Record<string, string>;
  substituteFrom: Reference[];
  /** It substitutes even with no variable. */
  always: boolean;
}

export interface ArgoSource {
  url: string;
  targetRevision: string;
  /** Null for a chart from a registry, and for a source that only lends its files to another. */
  path: string | null;
  chart: boolean;
  ref: string;
  plugin: boolean;
  /** It has an option for Helm. */
  helm: boolean;
  valueFiles: string[];
  /** Files whose whole text becomes a value. */
  parameterFiles: string[];
  /** Where its inline Helm values and parameters override the files. The values themselves may be secret. */
  overridden: string[][];
  directory: { recurse: boolean; include: string; exclude: string };
  overlay: Overlay;
}

/** Fields that an applier was told to leave alone, on the objects that `target` selects. */
export interface IgnoreRule {
  target: Mapping;
  pointers: string[];
}

export function readOverlay(spec: unknown, namespaceKey: string): Overlay {
  return {
    namespace: textAt(spec, namespaceKey),
    namePrefix: textAt(spec, "namePrefix"),
    nameSuffix: textAt(spec, "nameSuffix"),
    components: textsAt(spec, "components"),
    patches: reducePatches(listAt(spec, "patches")),
  };
}

export function readPostBuild(spec: unknown): PostBuild | null {
  if (!get(spec, "postBuild")) return null;
  const variables = Object.entries(mappingAt(spec, "postBuild", "substitute"));
  return {
    substitute: Object.fromEntries(variables.map(([name, value]) => [name, String(value ?? "")])),
    substituteFrom: readReferences(listAt(spec, "postBuild", "substituteFrom")),
    always: textAt(spec, "postBuild", "substituteStrategy") === "Always",
  };
}

export function readReferences(list: readonly unknown[]): Reference[] {
  return list.map((from) => ({
    kind: textAt(from, "kind"),
    name: textAt(from, "name"),
    optional: get(from, "optional") === true,
  }));
}

/** Whether a HelmRelease's spec keeps its wait off stacks, or says itself when they are ready. */
export function skipsStacks(spec: unknown): boolean {
  return (
    textAt(spec, "waitStrategy", "name") === "legacy" ||
    ["install", "upgrade"].every((action) => get(spec, action, "disableWait") === true) ||
    listAt(spec, "healthCheckExprs").some((check) => textAt(check, "kind") === "Terraform")
  );
}

export function readArgoSources(spec: unknown): ArgoSource[] {
  const several = listAt(spec, "sources");
  return (several.length > 0 ? several : [get(spec, "source")]).map(readArgoSource);
}

export function readArgoSource(source: unknown): ArgoSource {
  const chart = textAt(source, "chart") !== "" || textAt(source, "repoURL").startsWith("oci://");
  const ref = textAt(source, "ref");
  return {
    url: withoutCredentials(textAt(source, "repoURL")),
    targetRevision: textAt(source, "targetRevision"),
    path: chart || (ref !== "" && textAt(source, "path") === "") ? null : textAt(source, "path"),
    chart,
    ref,
    plugin: get(source, "plugin") !== undefined,
    helm: Object.values(mappingAt(source, "helm")).some((option) => option && !same(option, [])),
    valueFiles: textsAt(source, "helm", "valueFiles"),
    parameterFiles: listAt(source, "helm", "fileParameters").map((parameter) => textAt(parameter, "path")),
    overridden: overriddenBy(get(source, "helm")),
    directory: {
      recurse: get(source, "directory", "recurse") === true,
      include: textAt(source, "directory", "include"),
      exclude: textAt(source, "directory", "exclude"),
    },
    overlay: readOverlay(get(source, "kustomize"), "namespace"),
  };
}

export function readBuildVariables(application: unknown): Record<string, string> {
  const [name, namespace] = ["name", "namespace"].map((key) => textAt(application, "metadata", key));
  // Outside Argo CD's own namespace, the name has a prefix. Only a live Application tells which one that is.
  const own = textAt(application, "status", "controllerNamespace") || (namespace === "argocd" ? namespace : null);
  const prefix = own === null ? "${unknown}" : own === namespace ? "" : `${namespace}_`;
  return {
    ARGOCD_APP_NAME: prefix + name,
    ARGOCD_APP_NAMESPACE: textAt(application, "spec", "destination", "namespace"),
    ARGOCD_APP_PROJECT_NAME: textAt(application, "spec", "project"),
  };
}

/** Fills in the paths of its values files. A variable that we can't know, such as the revision, stays. */
export function withVariables(source: ArgoSource, shared: Record<string, string>): ArgoSource {
  const variables: Record<string, string | null> = {
    ...shared,
    ARGOCD_APP_SOURCE_PATH: source.path,
    ARGOCD_APP_SOURCE_TARGET_REVISION: source.targetRevision,
  };
  const fill = (path: string): string =>
    path.replace(
      /\$(?:(ARGOCD_\w+)|\{(ARGOCD_\w+)\})/g,
      (whole, bare?: string, braced?: string) => variables[bare ?? braced ?? ""] ?? whole,
    );
  return { ...source, valueFiles: source.valueFiles.map(fill), parameterFiles: source.parameterFiles.map(fill) };
}

function overriddenBy(helm: unknown): string[][] {
  const leaves = (value: unknown, at: string[]): string[][] =>
    isMapping(value) ? Object.entries(value).flatMap(([key, child]) => leaves(child, [...at, key])) : [at];
  const inline = get(helm, "valuesObject") ?? parseValues(textAt(helm, "values"))?.[0];
  const parameters = [...listAt(helm, "parameters"), ...listAt(helm, "fileParameters")].map((parameter) =>
    textAt(parameter, "name").split("."),
  );
  return [...leaves(mappingAt(inline), []), ...parameters];
}

export function readFluxIgnores(spec: unknown): IgnoreRule[] {
  return listAt(spec, "ignore").map((rule) => ({
    target: mappingAt(rule, "target"),
    pointers: textsAt(rule, "paths"),
  }));
}

export function readArgoIgnores(spec: unknown): IgnoreRule[] {
  return listAt(spec, "ignoreDifferences").map((rule) => ({
    target: Object.fromEntries(
      Object.entries(pick(rule, ["group", "kind", "name", "namespace"])).filter(([, value]) => value !== "*"),
    ),
    pointers: [
      ...textsAt(rule, "jsonPointers"),
      ...textsAt(rule, "jqPathExpressions").map((path) => path.trim().replaceAll(".", "/")),
    ],
  }));
}
