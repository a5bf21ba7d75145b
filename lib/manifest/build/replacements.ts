import { get, listAt, mappingAt, pick, put, textAt, textsAt, type Mapping, type Path } from "@/lib/syntax/data";
import type { View } from "../view";
import { withStep } from "./load";
import { objectsIn } from "./query";
import { changed, identityOf, type Build, type Resource } from "./resource";
import { kindsIn, queryFor, selector } from "./select";

/** Copies one field into others. A source that we can't see, in a remote base say, leaves them as they are. */
export function applyReplacement(view: View, build: Build, replacement: unknown): Build {
  const source = mappingAt(replacement, "source");
  const value =
    get(replacement, "sourceValue") ?? sourceValue(objectsIn(view, build, queryFor(source)).resources, source);
  if (value === undefined) return build;

  return listAt(replacement, "targets").reduce<Build>((current, target) => {
    const [select, options] = [mappingAt(target, "select"), mappingAt(target, "options")];
    const isSelected = byAnyName(select);
    const rejections = listAt(target, "reject").map((reject) => byAnyName(mappingAt(reject)));
    const fieldPaths = get(target, "fieldPaths") ? textsAt(target, "fieldPaths") : ["metadata.name"];
    const key = JSON.stringify([target, value]);
    return withStep(current, {
      key,
      kinds: kindsIn(select),
      changesKind: fieldPaths.some((fieldPath) => /^\[?kind\]?$/.test(partsOf(fieldPath)[0] ?? "kind")),
      mayWrite: (word) => textAt(options, "delimiter") !== "" || key.replaceAll("\\\\.", ".").includes(word),
      apply(resource) {
        if (!isSelected(resource) || rejections.some((isRejected) => isRejected(resource))) return resource;
        const paths = fieldPaths.flatMap((fieldPath) => pathsOf(resource.value, fieldPath));
        return paths.reduce((result, path) => replaceField(result, path, value, target), resource);
      },
    });
  }, build);
}

/** Unlike a patch's target, these also know the names in between the first and the present one. */
function byAnyName(target: Mapping): (resource: Resource) => boolean {
  const isTarget = selector(target);
  return (resource) =>
    [identityOf(resource), ...resource.formerly].some((identity) => isTarget({ ...resource, formerly: [identity] }));
}

function sourceValue(resources: readonly Resource[], source: Mapping): unknown {
  const from = resources.find(byAnyName(pick(source, ["group", "version", "kind", "name", "namespace"])));
  const [path] = pathsOf(from?.value, textAt(source, "fieldPath") || "metadata.name");
  const value = path && get(from?.value, ...path);
  const delimiter = textAt(source, "options", "delimiter");
  if (delimiter === "" || value === undefined) return value;
  return String(value).split(delimiter)[Number(get(source, "options", "index") ?? 0)];
}

function replaceField(resource: Resource, at: Path, source: unknown, target: unknown): Resource {
  const options = mappingAt(target, "options");
  const old = get(resource.value, ...at);
  if (old === undefined && options.create !== true) return resource;
  let value = source;
  const delimiter = textAt(options, "delimiter");
  if (delimiter !== "") {
    const index = Number(options.index ?? 0);
    const parts = String(old ?? "").split(delimiter);
    value = parts.toSpliced(Math.max(0, index), index < 0 ? 0 : 1, String(source)).join(delimiter);
  }
  return changed(resource, put(resource.value, at, value), {
    at,
    value,
    place: null,
    wide: true,
    kinds: kindsIn(mappingAt(target, "select")),
  });
}

function partsOf(fieldPath: string): string[] {
  return fieldPath.match(/\[[^\]]*\]|(?:\\\.|[^.])+/g) ?? [];
}

/** The fields that a path such as `spec.vars.[name=region].value` or `metadata.labels.[a.b/c]` stands for. */
function pathsOf(object: unknown, fieldPath: string): Path[] {
  return partsOf(fieldPath).reduce<Path[]>(
    (paths, part) =>
      paths.flatMap((path): Path[] => {
        const key = part.replace(/^\[(.*)\]$/, "$1").replaceAll("\\.", ".");
        const [, field, wanted] = (part.startsWith("[") && /^([^=]*)=(.*)$/.exec(key)) || [];
        if (key !== "*" && field === undefined) return [[...path, key]];
        return listAt(object, ...path).flatMap((item, index) =>
          key === "*" || String(field ? get(item, field) : item) === wanted ? [[...path, index]] : [],
        );
      }),
    [[]],
  );
}
