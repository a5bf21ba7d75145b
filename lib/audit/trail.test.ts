import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import type { PlanRecord } from "@/lib/archive/store";
import { type Kind, KINDS, newPostgresUrl } from "@/lib/db/testing/databases";
import type { ShownEntry } from "./entry";
import { FORMATS } from "./formats";
import { recordPlanSeen } from "./plan-seen";
import { auditQuery, exportQuery } from "./query";
import { readExport } from "./readings";
import { AUDITOR, openTrail, reader, VAULT, WEB } from "./testing/trail";
import { chainFaults } from "./verify";

const approver = { name: "Émile's team", id: "approver@example.com", source: "countersign" as const };

async function filled(kind: Kind) {
  const opened = await openTrail(undefined, kind === "SQLite" ? undefined : { url: await newPostgresUrl() });
  const plan = { id: "p1", stack: WEB, name: "plan-main-1", revision: null, digest: "d", summary: {} } as PlanRecord;
  const changes = [
    { address: 'vault_policy.Admin["100%"]', action: "delete" },
    { address: "aws_vpc.new", action: "update", movedFrom: "aws_vpc.old" },
  ];
  await opened.db.transaction().execute((db) => recordPlanSeen(db, plan, gzipSync(JSON.stringify({ changes }))));
  await opened.add(
    { kind: "approved", planId: "p1", actor: approver, at: "2026-03-01T23:59:59.500Z" },
    { kind: "commented", planId: "p1", address: "aws_vpc.new", at: "2026-03-02T00:00:00Z" },
    { kind: "applied", planId: "p1", facts: { approvedBy: approver.id }, at: "2026-03-02T10:30:20Z" },
    { kind: "set-in-cluster", stack: VAULT, flag: "No commit.", at: "2026-03-03T00:00:00Z" },
    { kind: "merged", stack: { ...WEB, name: "web-2" }, at: "2026-03-04T00:00:00Z" },
  );
  return opened;
}

test.each(KINDS)("%s: each filter finds its entries, newest first", async (kind) => {
  const { search } = await filled(kind);
  const cases: [query: object, kinds: string[]][] = [
    [{ person: "éMILE's" }, ["applied", "approved"]],
    [{ person: "approver@" }, ["applied", "approved"]],
    [{ person: "%" }, []],
    [{ stack: "VAULT" }, ["set-in-cluster"]],
    [{ stack: "prod/apps/web" }, ["applied", "commented", "approved", "plan-seen"]],
    [{ stack: "apps/web", kind: "merged, applied" }, ["merged", "applied"]],
    [{ address: '["100%"]' }, ["applied", "approved", "plan-seen"]],
    [{ address: "aws_vpc.old" }, ["applied", "approved", "plan-seen"]],
    [{ address: "aws_vpc.new" }, ["applied", "commented", "approved", "plan-seen"]],
    [{ address: "aws_vpc_new" }, []],
    [{ address: "\0'; --" }, []],
    [{ to: "2026-03-01", kind: "approved,commented" }, ["approved"]],
    [{ from: "2026-03-02", to: "2026-03-02T10:30" }, ["applied", "commented"]],
    [{ from: "2026-03-02T12:30:00+02:00", to: "2026-03-03" }, ["set-in-cluster", "applied"]],
    [{ flagged: "1" }, ["set-in-cluster"]],
    [{ plan: "p1", kind: "applied" }, ["applied"]],
  ];
  for (const [query, kinds] of cases) {
    expect(
      (await search(query)).items.map(({ kind }) => kind),
      JSON.stringify(query),
    ).toEqual(kinds);
  }
});

test.each(KINDS)("%s: a person is found by name, and a whole address finds nobody else", async (kind) => {
  const { add, search } = await filled(kind);
  const second = { name: "Second approver", id: "second-approver@example.com", source: "countersign" as const };
  await add(
    { kind: "voted", actor: second },
    { kind: "applied", detail: "second", facts: { approvedBy: second.id } },
    { kind: "applied", detail: "both", facts: { approvedBy: `${approver.id}, ${second.id}` } },
    // A commit's author can claim any name.
    { kind: "approved-by-hand", actor: { name: "Release manager", id: approver.id, source: "git" } },
    ...["bot", "robot"].map((id) => ({
      kind: "merged",
      detail: id,
      actor: { name: id, id, source: "forge" as const },
    })),
  );
  const found = async (person, kind?) => (await search({ person, kind })).items.map((one) => one.detail ?? one.kind);
  expect(await found("Second approver", "applied")).toEqual(["both", "second"]);
  expect(await found("Approver@example.com")).toEqual(["approved-by-hand", "both", "applied", "approved"]);
  expect(await found("Release manager")).toEqual(["approved-by-hand"]);
  expect([await found('"bot"'), await found("bot")]).toEqual([["bot"], ["robot", "bot"]]);
});

test.each(KINDS)("%s: a search by resource says who did what to it, in exports too", async (kind) => {
  const { search, exported, db } = await filled(kind);
  const resources = { items: [{ address: 'vault_policy.Admin["100%"]', action: "delete" }], total: 1 };
  expect((await search({ address: "admin" })).items).toMatchObject(Array(3).fill({ resources }));
  expect(JSON.parse(await exported("jsonl", { address: "admin", kind: "applied" }))).toMatchObject({ resources });
  const cells = cellsOf(await exported("csv", { address: "aws_vpc", kind: "applied" }));
  expect(cells).toEqual(expect.arrayContaining([approver.id, "aws_vpc.new\naws_vpc.old", "update\nmove"]));
  expect(await exported("jsonl")).not.toContain("resources");
  // Its entries have more than was hashed, and nobody has changed them.
  const file = Readable.from([Buffer.from(await exported("jsonl", { address: "admin" }))]);
  expect(await chainFaults(readExport(file))).toEqual([expect.stringContaining("Export the trail with no filter")]);

  const changes = Array.from({ length: 130 }, (_, n) => ({ address: `many.one[${n}]`, action: "create" }));
  const plan = { id: "p2", stack: WEB, name: "plan-main-2", revision: null, digest: "d", summary: {} } as PlanRecord;
  await db.transaction().execute((db) => recordPlanSeen(db, plan, gzipSync(JSON.stringify({ changes }))));
  expect(await exported("csv", { address: "many" })).toContain('\nand 30 more"');
});

test("a search that reads the trail in parts misses no entry at their edges, from either end", async () => {
  const { add, search, exported } = await openTrail();
  const seqs = [1, 2, 3999, 4000, 4001, 4002, 4003];
  await add(...Array.from({ length: 4003 }, (_, n) => ({ address: seqs.includes(n + 1) ? "found" : null })));
  expect((await search({ address: "found" })).items.map(({ seq }) => seq)).toEqual(seqs.toReversed());
  expect((await exported("jsonl", { address: "found" })).match(/(?<="seq":)\d+/g)!.map(Number)).toEqual(seqs);
});

test.each([auditQuery, exportQuery])("a start that is after the end is refused, and one day is not", (query) => {
  const issue = { path: ["from"], message: "It is later than `to`. Swap them." };
  expect(query.safeParse({ from: "2026-03-02", to: "2026-03-01" }).error?.issues).toMatchObject([issue]);
  expect(query.safeParse({ from: "2026-03-01T12:00", to: "2026-03-01" }).success).toBe(true);
  expect(query.safeParse({ from: "yesterday", to: "2026-03-01" }).error?.issues).toHaveLength(1);
});

test.each(["yesterday", "2026-02-30", "2026-03-01T25:00"])("the time %s is refused with an example", (from) => {
  expect(auditQuery.safeParse({ from }).error?.issues[0]?.message).toContain("such as 2026-03-01");
});

test.each(KINDS)("%s: pages neither skip nor repeat an entry while the trail grows", async (kind) => {
  const { add, search, trail } = await filled(kind);
  const first = await search({ limit: 4 });
  await add({ kind: "later" });
  const second = await search({ limit: 4, cursor: first.next });
  expect([...first.items, ...second.items].map(({ seq }) => seq)).toEqual([6, 5, 4, 3, 2, 1]);
  expect(second.next).toBeNull();
  expect(await trail.search(AUDITOR, { limit: 4, cursor: "x" })).toMatchObject({ problem: { code: "invalid" } });
});

test.each(KINDS)("%s: another team's entries leave no trace, not even in the numbering", async (kind) => {
  const { search, exported } = await filled(kind);
  const team = reader("security");
  const { items, next } = await search({ limit: 1 }, team);
  expect(next).toBeNull();
  expect(items).toMatchObject([{ stack: "prod/security/vault" }]);
  expect((await search({ address: "vault_policy" }, team)).items).toEqual([]);
  expect((await search({ stack: "prod/apps/web" }, team)).items).toEqual([]);
  for (const text of [JSON.stringify(items), await exported("jsonl", {}, team)]) {
    expect(text).not.toMatch(/apps|"seq"|"prev"|"trail"/);
  }
  expect(await exported("csv", {}, team)).toMatch(/^"at",[^\n]+\n"2026-03-03[^\n]+Z",,"[0-9a-f]{64}",\r\n$/);
  expect(await exported("jsonl", {}, reader())).toBe("");
});

test("an export comes in parts, and ends with the entry that was the last when it began", async () => {
  const { add, trail } = await openTrail();
  await add(...Array.from({ length: 2100 }, () => ({})));
  const parts: string[] = [];
  const stream = trail.export(AUDITOR, {}, "jsonl").getReader();
  for (let part = await stream.read(); !part.done; part = await stream.read()) {
    parts.push(Buffer.from(part.value).toString());
    await add({ kind: "later" });
  }
  expect(parts.map((part) => part.split("\n").length - 1)).toEqual([1000, 1000, 100]);
});

function cellsOf(csv: string): string[] {
  return [...csv.matchAll(/"((?:[^"]|"")*)"/g)].map(([, cell]) => cell!.replaceAll('""', '"'));
}

test.each(['=HYPERLINK("https://example.com")', "+1+1", "-1+1", "@SUM(A1)", "\t=1", " =1", "\n=1", "＝1"])(
  "the exported cell %j stays text",
  async (text) => {
    const { add, exported } = await openTrail();
    await add({ detail: text, flag: text, address: text, actor: { name: text, id: text, source: "git" } });
    const cells = cellsOf(await exported("csv"));
    expect(cells.filter((cell) => cell === `'${text}`)).toHaveLength(5);
    expect(cells).not.toContain(text);
    expect(JSON.parse(await exported("jsonl")).detail).toBe(text);
  },
);

test("no text can leave its cell, or begin one with a formula", () => {
  const text = fc.string({ unit: fc.constantFrom(...'=+-@",;\r\n\t a'), minLength: 1 });
  const property = fc.property(text, (detail) => {
    const [cell, ...rest] = cellsOf(FORMATS.csv.print([{ detail, facts: {} } as ShownEntry]));
    expect([detail, `'${detail}`]).toContain(cell);
    expect(cell).not.toMatch(/^\s*[=+\-@]/);
    expect(rest).toEqual(["{}"]);
  });
  fc.assert(property, { seed: 5 });
});
