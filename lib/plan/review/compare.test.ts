import { expect, test } from "vitest";
import { headOf } from "@/lib/plan/head";
import { read, recorded } from "@/lib/plan/testing/plans";
import { arrange } from "./cards";
import { compareEntries, diffRows } from "./compare";
import { entriesOf } from "./entries";
import { isChanged, plainText } from "./row";
import { change, head, printEntry, recordedEntries } from "./testing/plans";

test("a plan compared with itself has no differences", () => {
  const entries = recordedEntries("every-action/tofu.txt");
  expect(compareEntries(entries, entries)).toEqual({ entries: [], same: 21, pairs: new Map() });
});

test("new, different and dropped changes are told apart", () => {
  const [same, gone, added] = ["same", "gone", "new"].map((name) => change("create", "a_b", { name }));
  const earlier = head([same!, gone!, change("update", "a_b", { name: "worse" }), change("update", "a_b")]);
  const later = head([
    same!,
    added!,
    change("replace", "a_b", { name: "worse" }),
    change("update", "a_b", { fingerprint: "g" }),
  ]);
  const { entries, same: count } = compareEntries(entriesOf(earlier), entriesOf(later));
  expect(entries.map(({ address, since, notes }) => [address, since, ...notes])).toEqual([
    ["a_b.new", "new"],
    ["a_b.worse", "differs", "was: update"],
    ["a_b.main", "differs"],
    ["a_b.gone", "gone"],
  ]);
  expect(count).toBe(1);
});

test("changes that are alike now don't fold if they differed before", () => {
  const plan = (shapes: string[]) =>
    entriesOf(head(shapes.map((shape, n) => change("update", "a_b", { name: `n${n}`, shape, fingerprint: shape }))));
  const { entries } = compareEntries(plan(["a", "a", "a", "b"]), plan(["c", "c", "c", "c"]));
  expect(arrange(entries).map((card) => card.members.length)).toEqual([3, 1]);
});

test("a change that differs shows only the lines that do", () => {
  const text = recorded("vault-policies/tofu.txt");
  const [earlier, later] = [text, text.replace("86400", "7200")].map((each) => {
    const { plan } = read(each);
    const entry = entriesOf(headOf(plan))[0]!;
    return { entry, rows: printEntry(plan, entry).rows };
  });
  expect(diffRows(earlier!, later!).filter(isChanged).map(plainText)).toEqual([
    "- ~ token_ttl = 3600 -> 86400",
    "+ ~ token_ttl = 3600 -> 7200",
  ]);
});
