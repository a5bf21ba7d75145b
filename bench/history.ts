import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { makeFolder, removeFolder } from "@/e2e/harness/processes";
import { appendEntries } from "@/lib/audit/append";
import { recordPlanSeen } from "@/lib/audit/plan-seen";
import { AuditTrail } from "@/lib/audit/trail";
import type { Database } from "@/lib/db/tables";
import { openDatabase } from "@/lib/storage/open";
import type { User } from "@/lib/user";
import { type Claim, medians, ms, timed } from "./measure";

const PLANS = 500;
const STEPS = ["approved", "committed", "merged", "synced", "guard-passed", "applying", "applied"];
const AUDITOR: User = { username: "auditor", name: "Auditor", email: null, groups: [], via: { kind: "local" } };

/** Plans of 20 resources among 100 stacks, each with the entries of its life. */
async function historyOf(file: string, plans: number): Promise<Database> {
  const opened = await openDatabase(file);
  if (!opened.ok) throw new Error(opened.problem.detail);
  const changes = Array.from({ length: 20 }, (_, n) => ({
    address: `${n % 5 === 0 ? "aws_route53_record" : "aws_instance"}.web[${n}]`,
    action: "update",
  }));
  const head = gzipSync(JSON.stringify({ changes }));
  const summary = { add: 0, change: changes.length, destroy: 0, import: 0, forget: 0 };
  await opened.value.transaction().execute(async (db) => {
    for (let n = 0; n < plans; n++) {
      const [id, stack] = [`plan${n}`, { cluster: "prod", namespace: "apps", name: `stack-${n % 100}` }];
      await recordPlanSeen(db, { id, stack, name: `plan-main-${n}`, revision: null, digest: id, summary }, head);
      await appendEntries(
        db,
        STEPS.map((kind) => ({ kind, stack, planId: id })),
      );
    }
  });
  return opened.value;
}

async function exportByAddress(db: Database, plans: number): Promise<void> {
  const trail = new AuditTrail(db, { visible: async (_, items) => [...items] });
  const csv = await new Response(trail.export(AUDITOR, { address: "route53" }, "csv")).text();
  const rows = csv.split("\r\n").length - 2;
  if (rows !== plans * (STEPS.length + 1)) throw new Error(`The export of ${plans} plans has ${rows} rows.`);
}

export async function historyScales(): Promise<Claim[]> {
  const folder = await makeFolder("history");
  const short = await historyOf(join(folder, "short.db"), PLANS);
  const long = await historyOf(join(folder, "long.db"), PLANS * 10);
  try {
    const times = await medians(5, {
      short: () => timed(() => exportByAddress(short, PLANS)),
      long: () => timed(() => exportByAddress(long, PLANS * 10)),
    });
    return [
      {
        claim: "An audit export by address grows with the history, and no faster",
        over: ms("5,000 plans", times.long),
        under: ms("500 plans", times.short),
        bound: { atMost: 12 },
      },
    ];
  } finally {
    await Promise.all([short.destroy(), long.destroy()]);
    await removeFolder(folder);
  }
}
