import { Download } from "lucide-react";
import type { Metadata } from "next";
import Link from "next/link";
import type { ReactNode } from "react";
import { pageUser } from "@/app/_lib/page";
import { server } from "@/app/_lib/server";
import { AuditFilters } from "@/components/audit/audit-filters";
import { EntryList } from "@/components/audit/entry-list";
import { buttonClass } from "@/components/ui/button";
import { Live } from "@/components/ui/live";
import { Notice } from "@/components/ui/notice";
import { Empty, Page, PageTitle } from "@/components/ui/page";
import { ProblemNotice } from "@/components/ui/problem-notice";
import { auditQuery } from "@/lib/audit/query";
import { fail } from "@/lib/outcome";

export const metadata: Metadata = { title: "Audit trail" };

type Query = Record<string, string | string[] | undefined>;

const EXPORTS = { csv: "CSV", jsonl: "JSON Lines" };
const WEEK_MS = 7 * 86_400_000;

function weekAgo(): string {
  return new Date(Date.now() - WEEK_MS).toISOString();
}

export default async function AuditPage({ searchParams }: { searchParams: Promise<Query> }): Promise<ReactNode> {
  const user = await pageUser();
  const { audit } = server();
  const params = Object.entries(await searchParams).filter(([name, value]) => value && name in auditQuery.shape);
  const { cursor, ...given } = Object.fromEntries(params.map(([name, value]) => [name, String(value)]));
  const query = auditQuery.safeParse({ limit: 50, ...given, cursor });
  const found = query.success
    ? await audit.search(user, query.data)
    : fail("invalid", query.error.issues.map(({ path, message }) => `${path.join()}: ${message}`).join(" "));
  const isFiltered = params.length > 0;
  const flagged = isFiltered ? null : await audit.search(user, { flagged: "1", from: weekAgo(), limit: 50 });
  const flags = flagged?.ok ? flagged.value : null;
  const link = (path: string, more: Record<string, string>): string =>
    `${path}?${new URLSearchParams({ ...given, ...more })}`;

  return (
    <Page>
      {/* A search can read the whole trail, which is too much to do again at every change in the fleet. */}
      {!isFiltered && <Live />}
      <div className="flex flex-wrap items-end justify-between gap-3">
        <PageTitle title="Audit trail">Who changed what, and when, in the stacks that you may see.</PageTitle>
        {found.ok && (
          <div className="flex gap-2">
            {Object.entries(EXPORTS).map(([format, label]) => (
              <a key={format} href={link("/api/v1/audit/export", { format })} download className={buttonClass()}>
                <Download aria-hidden className="size-4" /> <span className="sr-only">Export as </span>
                {label}
              </a>
            ))}
          </div>
        )}
      </div>
      {flags && flags.items.length > 0 && (
        <Notice tone="danger">
          <p>
            {flags.next && "Over "}
            {flags.items.length} {flags.items.length === 1 ? "entry was" : "entries were"} flagged in the last seven
            days.{" "}
            <Link href="/audit?flagged=1" className="link">
              Show flagged entries
            </Link>
          </p>
        </Notice>
      )}
      <AuditFilters given={given} />
      {!found.ok && (
        <ProblemNotice problem={found.problem} title="This search can't be made">
          <Link href="/audit" className="link self-start">
            Start again
          </Link>
        </ProblemNotice>
      )}
      {found.ok && <EntryList entries={found.value.items} />}
      {found.ok && found.value.items.length === 0 && (
        <Empty title={isFiltered ? "No entry matches" : "No entries yet"}>
          {isFiltered
            ? "Try a part of the name or a wider time, or clear the search."
            : "Plans, approvals and applies show here as they happen, for each stack that RBAC lets you get."}
        </Empty>
      )}
      {found.ok && (cursor || found.value.next) && (
        <nav aria-label="Pages" className="flex justify-end gap-2">
          {cursor && (
            <Link prefetch={false} href={link("/audit", {})} className={buttonClass()}>
              Newest
            </Link>
          )}
          {found.value.next && (
            <Link prefetch={false} href={link("/audit", { cursor: found.value.next })} className={buttonClass()}>
              Older
            </Link>
          )}
        </nav>
      )}
    </Page>
  );
}
