import { createReadStream, existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { readDatabase, readExport } from "@/lib/audit/readings";
import { type AnchorInGit, type Expectations, type Report, verify } from "@/lib/audit/verify";
import { messageOf } from "@/lib/outcome";
import { refuse } from "../refusal";
import { anchorsOfCheckout } from "./audit-checkout";

export interface VerifyOptions {
  repo?: string[];
  dataDir?: string;
  file?: string;
  url?: string;
  except?: string[];
  json?: boolean;
}

const counted = (count: number, one: string, many: string): string => `${count} ${count === 1 ? one : many}`;
/** An address comes from a commit message, which anyone can write. */
const printable = (text: string): string => text.replace(/[^\P{C}\n]/gu, "?");

async function verifyExport(file: string, anchors: AnchorInGit[], expected: Expectations): Promise<Report> {
  if (file !== "-" && (!existsSync(file) || statSync(file).isDirectory())) refuse(`There is no file ${file}.`);
  const input = file === "-" ? process.stdin : createReadStream(file);
  return verify(readExport(input), anchors, expected).catch((error: unknown) => {
    if (error instanceof Error && "syscall" in error) refuse(`Can't read ${file}: ${error.message}`);
    throw error;
  });
}

async function verifyDatabase(dataDir: string, anchors: AnchorInGit[], expected: Expectations): Promise<Report> {
  const file = join(dataDir, "countersign.db");
  if (!existsSync(file)) refuse(`There is no ${file}. Give the server's --data-dir, or an export with --file.`);
  // Loaded only here, so that an export can be checked where SQLite's binary is missing.
  const { openForReading } = await import("@/lib/store/database");
  try {
    const db = openForReading(file);
    return await verify(readDatabase(db), anchors, expected).finally(() => db.destroy());
  } catch (error) {
    if (!(error instanceof Error && "code" in error && String(error.code).startsWith("SQLITE_"))) throw error;
    return refuse(`Can't read an audit trail in ${file}: ${messageOf(error)}. Check a JSON Lines export with --file.`);
  }
}

function summary({ head, anchors, anchored, urls, otherUrls }: Report, except: string[]): string {
  const after = (head?.seq ?? 0) - (anchored?.seq ?? 0);
  return [
    `Trail ${head?.trail} of ${urls.join(" and ")} holds: ${counted(head?.seq ?? 0, "entry", "entries")}, ` +
      `checked against ${counted(anchors, "head", "heads")} in Git.`,
    `Git vouches for it up to entry ${anchored?.seq}, in commit ${anchored?.commit.slice(0, 12)}.`,
    after > 0 &&
      `${counted(after, "later entry is", "later entries are")} chained, but no commit vouches for that yet.`,
    otherUrls.length > 0 && `Not checked: the heads of other trails, from ${otherUrls.join(", ")}.`,
    except.length > 0 && `Not checked, as you asked: ${except.join(", ")}.`,
  ]
    .filter(Boolean)
    .join("\n");
}

export async function auditVerify({
  repo = ["."],
  dataDir,
  file,
  url,
  except = [],
  json,
}: VerifyOptions): Promise<void> {
  const source = file ?? dataDir;
  if (source === undefined || (file !== undefined && dataDir !== undefined)) {
    refuse("Give either the server's --data-dir, or a JSON Lines export with --file.");
  }
  const stray = except.find((id) => !/^[0-9a-f]{7,64}$/.test(id));
  if (stray !== undefined) refuse(`--except takes the id of a commit or of a trail, which ${stray} is not.`);

  // Git comes first: a commit that a running server makes meanwhile must not look like a cut tail.
  const anchors = (await Promise.all(repo.map(anchorsOfCheckout))).flat();
  const expected = { url: url?.replace(/\/+$/, ""), except };
  const report = await (file === undefined ? verifyDatabase : verifyExport)(source, anchors, expected);

  const { faults } = report;
  if (json) console.log(JSON.stringify({ ok: faults.length === 0, ...report }, null, 2));
  else if (faults.length === 0) console.log(printable(summary(report, except)));
  if (faults.length === 0) return;
  const hasGaps = faults.some((fault) => /missing|cut off/.test(fault));
  const advice =
    file !== undefined && hasGaps ? ["An export must be unfiltered, and made after the checkout's last fetch."] : [];
  refuse(printable(["The audit trail does not hold.", ...faults.map((fault) => `  ${fault}`), ...advice].join("\n")));
}
