import { joinPath } from "@/lib/syntax/path";
import { findApplier, type Applied } from "./applier";
import { SWITCH } from "./approvals-branch/names";
import { filesNamed, KUSTOMIZATION_FILES, wholeTree } from "./build/files";
import { reachOf } from "./build/kustomize";
import { firstDocument } from "./build/load";
import { isTemplate } from "./build/variables";
import { chartOf } from "./chart";
import { mapStrings, same, textAt } from "@/lib/syntax/data";
import { clusterIndex } from "./fleet";
import { isGuess, namesCluster } from "./guess";
import type { LiveApplier } from "./live";
import type { Overlay } from "./live-specs";
import type { Scope } from "./scope";
import { gapsOf, manifestFile, mayBe, reachOfAll, type Unit } from "./unit";
import { entryUnit, filesMentioning, toUnit, unitKey } from "./units";
import { isHidden, nameOf, parentOf, type View } from "./view";
import { addWithDescendants, declaredIn, mayDeclareUnits, setFile, setOf, worldOf, type World } from "./world";

/** What one entry of the tree leads to, in a cluster that we know nothing else of. */
interface Family {
  path: string;
  file: string;
  units: Unit[];
  /** The appliers that are written out in it, also those whose path has a variable that we can't fill in. */
  declared: { applier: LiveApplier; readsCopy: boolean; file: string | null }[];
  files: ReadonlySet<string>;
}

const DEEPEST_CHAIN = 20;
const APPROVAL = /^(plan|replan|done)-/;
const EDITED_KINDS = ["Terraform", "GitRepository"];

/** Finds all that is built from the tree: by the live appliers, and by those of clusters that show only in the tree. */
export function discoverWorld(view: View, scope: Scope): World {
  const live = liveRoots(view, scope);
  const seen = worldOf(view, scope, live);
  const families = unseenFamilies(seen);
  if (families.length === 0) return seen;

  // A live applier whose parent we don't see is likely written in the tree as well, and must not be counted twice.
  const adopted = new Map<string, Unit>();
  const unseen = new Set(families);
  for (const unit of seen.units.values()) {
    const match = mayBeDeclared(seen, unit) ? lookAlikeOf(seen, unit, families) : undefined;
    if (!match) continue;
    const { family, file } = match;
    const entry = entryUnit(family.path, unit.home);
    const earlier = adopted.get(entry.key)?.guessedFrom ?? [];
    adopted.set(entry.key, {
      ...entry,
      guessedFrom: isGuess(unit, [family.path, file]) ? [...earlier, unit] : earlier,
    });
    unseen.delete(family);
  }
  return worldOf(view, scope, [...adopted.values(), ...live, ...[...unseen].map(({ path }) => unseenEntry(path))]);
}

function unseenEntry(path: string): Unit {
  return entryUnit(path, `?${path}`);
}

function parentApplier({ fleet }: Scope, applier: LiveApplier, home: string): Applied | null {
  const parent = findApplier(applier, home, fleet);
  return parent.ok ? parent.value : null;
}

/** Parents come first, so that a child is met through its manifest. */
function liveRoots(view: View, scope: Scope): Unit[] {
  const depthOf = (applier: LiveApplier, home: string, depth = 0): number => {
    const parent = parentApplier(scope, applier, home);
    const isTop = parent === null || parent.applier === applier || depth === DEEPEST_CHAIN;
    return isTop ? depth : depthOf(parent.applier, parent.home, depth + 1);
  };
  return [...scope.fleet.keys()]
    .flatMap((home) =>
      clusterIndex(scope.fleet, home).appliers.flatMap(
        (applier) => toUnit(view, scope, { applier, home, isLive: true, declaration: null }) ?? [],
      ),
    )
    .map((unit) => ({ unit, depth: depthOf(unit.applier, unit.home) }))
    .sort((a, b) => a.depth - b.depth)
    .map(({ unit }) => unit);
}

function unseenFamilies({ view, scope, units }: World): Family[] {
  const covered = new Set(reachOfAll(view, [...units.values()]));
  const isOpen = (file: string): boolean => !covered.has(file) && !isHidden(file);
  const kustomizations = filesNamed(view, ...KUSTOMIZATION_FILES).filter(isOpen);
  const listed = new Set(
    kustomizations.flatMap((file) => [...reachOf(wholeTree(view), parentOf(file))].filter((inner) => inner !== file)),
  );
  const entries = [
    ...kustomizations
      .filter((file) => textAt(firstDocument(view.text(file)), "kind") !== "Component")
      .map((file) => ({ file, path: parentOf(file) })),
    ...filesMentioning(view, /(kustomize\.toolkit\.fluxcd|argoproj)\.io\/v/)
      .filter((file) => isOpen(file) && !KUSTOMIZATION_FILES.includes(nameOf(file)) && chartOf(view, file) === null)
      .map((file) => ({ file, path: file })),
  ];

  const families = entries
    .filter(({ file }) => !listed.has(file))
    .map((entry): Family => {
      const members = new Map<string, Unit>();
      addWithDescendants(view, scope, unseenEntry(entry.path), members);
      const family = [...members.values()];
      const declared = family
        .filter((unit) => mayDeclareUnits(view, unit))
        .flatMap((unit) => declaredIn(view, scope, unit))
        .flatMap(({ applier, home, declaration }) => {
          const readsCopy = members.get(unitKey(home, applier))?.readsCopy ?? (hasOpenPath(applier) ? false : null);
          return declaration && readsCopy !== null ? [{ applier, readsCopy, file: manifestFile(declaration) }] : [];
        });
      return { ...entry, declared, units: family, files: reachOfAll(view, family) };
    });
  // An entry that a larger family leads to is a part of that family.
  return families
    .sort((a, b) => b.files.size - a.files.size)
    .filter(({ file, files }) => {
      if (covered.has(file)) return false;
      for (const path of files) covered.add(path);
      return true;
    });
}

function hasOpenPath(applier: LiveApplier): boolean {
  return applier.kind === "Kustomization" && isTemplate(applier.path);
}

function mayBeDeclared({ view, scope, units }: World, { isLive, declaration, applier, home }: Unit): boolean {
  if (!isLive || declaration !== null) return false;
  const set = setOf(applier);
  if (set !== "")
    return ![...units.values()].some((unit) => unit.cluster === home && setFile(view, unit, set) !== null);
  const parent = parentApplier(scope, applier, home);
  if (parent === null) return true;
  const parentUnit = parent.applier === applier ? undefined : units.get(unitKey(parent.home, parent.applier));
  return parentUnit !== undefined && gapsOf(view, parentUnit, [applier.kind]).length > 0;
}

/** The one family that declares this live applier. Several clusters often have one of the same name and path. */
function lookAlikeOf({ view }: World, live: Unit, families: Family[]): { family: Family; file: string } | undefined {
  const set = setOf(live.applier);
  let candidates = families.flatMap((family) => {
    const manifests =
      set === ""
        ? family.declared.filter(
            ({ applier, readsCopy }) => readsCopy === live.readsCopy && agree(applier, live.applier),
          )
        : family.units.map((unit) => ({ applier: live.applier, file: setFile(view, unit, set) }));
    return manifests.flatMap(({ applier, file }) => (file === null ? [] : [{ family, applier, file }]));
  });
  const isEdited = !same(settingsOf(live.applier), steadySettingsOf(live.applier));
  const tieBreakers: ((candidate: (typeof candidates)[number]) => boolean)[] = [
    ({ family }) => namesCluster(family.path, live.home),
    ({ applier }) => same(steadySettingsOf(applier), steadySettingsOf(live.applier)),
    // An edit that has arrived points to its cluster. The lack of one doesn't: it may be on its way.
    ({ applier }) => isEdited && same(settingsOf(applier), settingsOf(live.applier)),
  ];
  for (const isBetter of tieBreakers) {
    if (candidates.some(isBetter)) candidates = candidates.filter(isBetter);
  }
  return candidates.length === 1 ? candidates[0] : undefined;
}

function settingsOf(applier: LiveApplier): unknown {
  return applier.kind === "Kustomization" ? [applier.overlay, applier.postBuild] : applier.sources;
}

/** Without the patches and values that our own edits write. */
function steadySettingsOf(applier: LiveApplier): unknown {
  const steady = (overlay: Overlay): Overlay => ({
    ...overlay,
    patches: overlay.patches.filter((patch) => !EDITED_KINDS.includes(textAt(patch, "target", "kind"))),
  });
  const settings = settingsOf(
    applier.kind === "Kustomization"
      ? { ...applier, overlay: steady(applier.overlay) }
      : { ...applier, sources: applier.sources.map((source) => ({ ...source, overlay: steady(source.overlay) })) },
  );
  return mapStrings(settings, (text) => (APPROVAL.test(text) ? "" : text));
}

/** Whether nothing says that the two are different objects. A parent may have added to the live one. */
function agree(declared: LiveApplier, live: LiveApplier): boolean {
  if (declared.kind !== live.kind || !mayBe(declared, live)) return false;
  const [written, actual] = [traitsOf(declared), traitsOf(live)];
  return [...written].every(([key, value]) => value === "" || isTemplate(value) || value === actual.get(key));
}

type Trait = [name: string, value: string];

function traitsOf(applier: LiveApplier): Map<string, string> {
  const ofPath = (path: string | null, { namespace, namePrefix, nameSuffix }: Overlay, index: number): Trait[] => {
    const traits = { path: `./${joinPath("", path?.replace(/^\/+/, "") ?? "")}`, namespace, namePrefix, nameSuffix };
    return Object.entries(traits).map(([key, value]) => [`${index} ${key}`, value]);
  };
  if (applier.kind === "Application") {
    const { cluster, namespace } = applier.destination;
    const paths = applier.sources.flatMap(({ path, overlay }, index) => ofPath(path, overlay, index));
    return new Map([...paths, ["cluster", cluster || "in-cluster"], ["namespace", namespace]]);
  }
  // A variable that holds an approval, or that set-up adds, differs from the live one whenever Git is ahead.
  const variables = Object.entries(applier.postBuild?.substitute ?? {}).filter(
    ([name, value]) => name !== SWITCH && !APPROVAL.test(value),
  );
  return new Map([...ofPath(applier.path, applier.overlay, 0), ["remote", applier.remote], ...variables]);
}
