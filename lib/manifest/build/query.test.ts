import fc from "fast-check";
import { expect, test } from "vitest";
import { mappingAt, put, same } from "@/lib/syntax/data";
import { worldAt } from "../edit";
import { tryRewrites } from "../proof";
import { fluxKustomization, SOURCES, URL } from "../testing/objects";
import { annotated, ASIDE, KINDS, randomRewrite, randomTree, WORDS } from "../testing/random-trees";
import { fleetOf, treeOf } from "../testing/scene";
import { buildUnit, type Unit } from "../unit";
import { View } from "../view";
import { objectsIn } from "./query";
import { identityOf, kindOf, type Objects, type Resource } from "./resource";

type Texts = Record<string, string>;

const fleet = fleetOf({
  prod: [...SOURCES, fluxKustomization("apps", "./prod")],
  staging: [...SOURCES, fluxKustomization("apps", "./staging")],
});
const worldWith = (files: Texts) => worldAt({ fleet, tree: treeOf(files), urls: [URL], branch: "main" });
const rewritten = (files: Texts, { file, text }: { file: string; text: string | null }): Texts =>
  Object.fromEntries(
    Object.entries({ ...files, [file]: text }).filter((entry): entry is [string, string] => entry[1] !== null),
  );

/** Every file is parsed and taken through every step, with nothing remembered. */
function whole(files: Texts, unit: Unit): Objects {
  const view = new View(treeOf(files));
  return objectsIn(view, buildUnit(view, unit));
}

const valuesOf = (resources: readonly Resource[]) => resources.map(({ value }) => value);
const without = (values: unknown[], others: unknown[]) =>
  others.reduce<unknown[]>((rest, other) => {
    const at = rest.findIndex((value) => same(value, other));
    return at === -1 ? rest : rest.toSpliced(at, 1);
  }, values);
const edits = fc.array(randomRewrite, { minLength: 1, maxLength: 4 });

test("a question finds just what the whole build has, after any edits", () => {
  const question = fc.record({ kind: fc.constantFrom(null, ...KINDS), word: fc.constantFrom(null, ...WORDS) });
  fc.assert(
    fc.property(randomTree, edits, fc.array(question, { minLength: 6 }), (start, rewrites, questions) => {
      const world = worldWith(start);
      let [files, view]: [Texts, View] = [start, world.view];
      for (const rewrite of rewrites) {
        for (const unit of world.units.values()) {
          const all = whole(files, unit).resources;
          for (const { kind, word } of questions) {
            const fits = (one: Resource) =>
              (kind === null || kindOf(one) === kind) && JSON.stringify(one.value).includes(word ?? "");
            const query = { kinds: kind === null ? null : [kind], ...(word !== null && { words: [word] }) };
            expect(objectsIn(view, buildUnit(view, unit), query).resources.filter(fits)).toEqual(all.filter(fits));
            const name = word ?? "vault";
            const isNamed = (one: Resource) =>
              (kind === null || kindOf(one) === kind) &&
              (identityOf(one).name === name || identityOf(one).name.includes("$"));
            expect(
              objectsIn(view, buildUnit(view, unit), { kinds: query.kinds, name }).resources.filter(isNamed),
            ).toEqual(all.filter(isNamed));
          }
        }
        [files, view] = [rewritten(files, rewrite), view.with(rewrite.file, rewrite.text)];
      }
    }),
    { seed: 16, numRuns: 100 },
  );
});

test("the proof reports every object that differs between two whole builds, in each cluster", () => {
  fc.assert(
    fc.property(randomTree, edits, (start, rewrites) => {
      let [files, world]: [Texts, ReturnType<typeof worldWith>] = [start, worldWith(start)];
      for (const rewrite of rewrites) {
        const [trial, after] = [tryRewrites(world, [rewrite]), rewritten(files, rewrite)];
        let breaks = false;
        for (const unit of world.units.values()) {
          const [old, fresh] = [whole(files, unit), whole(after, unit)];
          const changes = trial.changes.filter((change) => change.unit.key === unit.key);
          const gone = valuesOf(changes.flatMap((change) => change.before ?? []));
          const come = valuesOf(changes.flatMap((change) => change.after ?? []));
          expect(without(gone, valuesOf(old.resources))).toEqual([]);
          expect(without(come, valuesOf(fresh.resources))).toEqual([]);
          const [kept, alsoKept] = [without(valuesOf(old.resources), gone), without(valuesOf(fresh.resources), come)];
          expect([without(kept, alsoKept), without(alsoKept, kept)]).toEqual([[], []]);
          breaks ||= fresh.gaps.length > old.gaps.length;
        }
        expect(trial.breaks).toBe(breaks);
        [files, world] = [after, trial.world];
      }
    }),
    { seed: 16, numRuns: 150 },
  );
});

test("where an annotation may change in any object, whatever else follows from it is still reported", () => {
  const apart = (resources: readonly Resource[]) =>
    valuesOf(resources).map((value) =>
      put(value, ASIDE.slice(0, -1), put(mappingAt(value, ...ASIDE.slice(0, -1)), ASIDE.slice(-1), undefined)),
    );
  fc.assert(
    fc.property(randomTree, fc.nat(2), (files, at) => {
      const [world, rewrite] = [worldWith(files), annotated(files, at)];
      const { changes } = tryRewrites(world, [rewrite], ASIDE);
      const [unit] = [...world.units.values()].filter(({ cluster }) => cluster === "prod") as [Unit];
      const kept = (texts: Texts, side: "before" | "after") =>
        without(apart(whole(texts, unit).resources), apart(changes.flatMap((change) => change[side] ?? [])));
      const [old, fresh] = [kept(files, "before"), kept(rewritten(files, rewrite), "after")];
      expect([without(old, fresh), without(fresh, old)]).toEqual([[], []]);
    }),
    { seed: 16, numRuns: 150 },
  );
});
