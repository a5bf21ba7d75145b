import type { Metadata } from "next";
import Link from "next/link";
import type { ReactNode } from "react";
import type { QueryProps } from "@/app/_lib/page-query";
import { server } from "@/app/_lib/server";
import { readView } from "@/app/_lib/view";
import { AuditFilters } from "@/components/audit/audit-filters";
import { ExportLinks, FoundEntries, RecentFlags } from "@/components/audit/trail-parts";
import { Live } from "@/components/ui/live";
import { Page, PageTitle } from "@/components/ui/page";
import { ProblemNotice } from "@/components/ui/problem-notice";
import { searchAudit } from "@/lib/api/operations/audit";
import { fail } from "@/lib/outcome";

export const metadata: Metadata = { title: "Audit trail" };

const WEEK_MS = 7 * 86_400_000;

function weekAgo(): string {
  return new Date(Date.now() - WEEK_MS).toISOString();
}

export default async function AuditPage(props: QueryProps): Promise<ReactNode> {
  const { audit } = server();
  const params = Object.entries(await props.searchParams).filter(
    ([name, value]) => value && name in searchAudit.query.shape,
  );
  const { cursor, ...given } = Object.fromEntries(params.map(([name, value]) => [name, String(value)]));
  const query = searchAudit.query.safeParse({ limit: 50, ...given, cursor });
  const isFiltered = params.length > 0;
  const { data, view } = await readView("/audit", props, async (user) => ({
    found: query.success
      ? await audit.search(user, query.data)
      : fail("invalid", query.error.issues.map(({ path, message }) => `${path.join()}: ${message}`).join(" ")),
    flagged: isFiltered ? null : await audit.search(user, { flagged: "1", from: weekAgo(), limit: 50 }),
  }));
  const { found, flagged } = data;

  return (
    <Page>
      {/* A search can read the whole trail, which is too much to do again at every change in the fleet. */}
      {!isFiltered && <Live view={view} />}
      <div className="flex flex-wrap items-end justify-between gap-3">
        <PageTitle title="Audit trail">Who changed what, and when, in the stacks that you may see.</PageTitle>
        {found.ok && <ExportLinks given={given} />}
      </div>
      {flagged?.ok && <RecentFlags flagged={flagged.value} />}
      <AuditFilters given={given} />
      {found.ok ? (
        <FoundEntries found={found.value} given={given} isFirstPage={!cursor} />
      ) : (
        <ProblemNotice problem={found.problem} title="This search can't be made">
          <Link href="/audit" className="link self-start">
            Start again
          </Link>
        </ProblemNotice>
      )}
    </Page>
  );
}
