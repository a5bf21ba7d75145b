import { manifestFile, reachOfAll, reachOfUnit, type Unit } from "../unit";
import { pathOf } from "../build/recipe";
import type { View } from "../view";
import { setFile, setOf, type World } from "../world";
import { applierReaders } from "./appliers";
import { chartInstalls, chartReaders } from "./charts";
import { generatorReaders } from "./generators";
import { mayRead, type Reader } from "./reader";
import { treeReaders } from "./tree-readers";

/** No edit of ours adds or removes one, and a world's roots are the same through all edits of a tree. */
const known = new WeakMap<World["roots"], Reader[]>();

function guessReaders({ view, roots }: World): Reader[] {
  return roots.flatMap(({ guessedFrom = [], recipes, home }) => {
    const [entry = ""] = recipes.flatMap((recipe) => pathOf(recipe) ?? []);
    if (guessedFrom.length === 0) return [];
    const name =
      home === ""
        ? "give the cluster's name as that path has it"
        : `put "${home}" in that path as a folder or the file's name`;
    return {
      label: `whatever applies ./${entry}`,
      paths: [entry, ...reachOfAll(view, guessedFrom)],
      remedy: `That looks like the manifest of this cluster's applier, but may be another's. If it is this one's, let Countersign see what applies it, or ${name}. If not, put this cluster's own manifest into the repository too, under its name.`,
    };
  });
}

function readersIn(world: World): Reader[] {
  let readers = known.get(world.roots);
  if (readers) return readers;
  const installs = chartInstalls(world);
  readers = [
    ...guessReaders(world),
    ...applierReaders(world),
    ...generatorReaders(world),
    ...chartReaders(world.view, installs),
    ...treeReaders(world, installs),
  ].filter(({ paths }) => paths.length > 0);
  known.set(world.roots, readers);
  return readers;
}

/** The manifests of these units, and of all that lead to them: whoever applies one of those gets the same files. */
function manifestsAbove({ view, units }: World, below: readonly Unit[]): string[] {
  const files = new Set<string>();
  const climbed = new Set(below);
  for (const unit of climbed) {
    const { declaration, applier, home } = unit;
    const set = setOf(applier);
    const makers = set === "" ? [] : [...units.values()].filter(({ cluster }) => cluster === home);
    const parents = declaration
      ? [{ parent: declaration.unit, file: manifestFile(declaration) }]
      : makers.map((parent) => ({ parent, file: setFile(view, parent, set) }));
    for (const { parent, file } of parents) {
      if (file === null) continue;
      files.add(file);
      climbed.add(parent);
    }
  }
  return [...files];
}

/** What we don't evaluate, and may take one of `files` to a cluster. `builders` are the units that we know to read them. */
export function possibleReaders(world: World, view: View, files: string[], builders: readonly Unit[]): Reader[] {
  const readers = readersIn(world);
  const carriers = readers.length > 0 ? [...files, ...manifestsAbove(world, builders)] : [];
  return readers.filter((reader) => {
    const unit = world.units.get(reader.key ?? "");
    // What its build reads, the proof has looked at.
    return (reader.isDirect ? files : carriers).some(
      (file) => mayRead(view, reader, file) && !(unit && reachOfUnit(view, unit).has(file)),
    );
  });
}
