import type { Metadata } from "next";
import Link from "next/link";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { z } from "zod";
import { pageUser } from "@/app/_lib/page";
import { server } from "@/app/_lib/server";
import { ClusterNotices } from "@/components/fleet/cluster-notices";
import { ApproveMany } from "@/components/many/approve-many";
import { PlanFamily } from "@/components/many/plan-family";
import { SelectionProvider } from "@/components/many/selection";
import { Button, buttonClass } from "@/components/ui/button";
import { Live } from "@/components/ui/live";
import { Empty, Page, PageTitle } from "@/components/ui/page";
import { counted } from "@/lib/plan/review/wording";
import { stackQuery } from "@/lib/stack/filter";

export const metadata: Metadata = { title: "Approve many" };

const pageQuery = stackQuery.extend({ page: z.coerce.number().int().min(1).default(1) });

export default async function ApproveManyPage({ searchParams }: { searchParams: Promise<object> }): Promise<ReactNode> {
  const query = pageQuery.safeParse(await searchParams).data ?? redirect("/approve");
  const { alike, stacks } = server();
  const { families, planCount, page, pageCount } = await alike.page(await pageUser(), query, query.page);
  const pageAt = (number: number): string => `/approve?${new URLSearchParams({ q: query.q ?? "", page: `${number}` })}`;

  return (
    <Page>
      <Live />
      <PageTitle title="Approve many">
        Plans with the same changes are grouped, and those that differ show how.
      </PageTitle>
      <ClusterNotices clusters={stacks.clusters()} />
      <form role="search" className="flex items-center gap-2">
        <input
          type="search"
          name="q"
          defaultValue={query.q}
          maxLength={200}
          aria-label="Cluster, namespace, name or path"
          placeholder="Cluster, namespace, name or path"
          className="field max-w-sm min-w-0 flex-1"
        />
        <Button type="submit">Filter</Button>
        <span className="ml-auto shrink-0 text-muted">{counted(planCount, "plan waits", "plans wait")}</span>
      </form>
      <SelectionProvider offered={families.flat().flatMap(({ plans }) => plans.map(({ id }) => id))}>
        {families.map((groups) => (
          <PlanFamily key={groups[0]?.plans[0]?.id} groups={groups} />
        ))}
        {planCount === 0 && (
          <Empty title={query.q ? "No waiting plan matches" : "No readable plan waits"}>
            <Link href={query.q ? "/approve" : "/"} className="link">
              {query.q ? "Clear the filter" : "Back to the inbox"}
            </Link>
          </Empty>
        )}
        {pageCount > 1 && (
          <nav aria-label="Pages" className="flex items-center gap-2">
            <span className="flex-1 text-muted">
              Page {page} of {pageCount}. Approve what you chose here before you go on.
            </span>
            {page > 1 && (
              <Link href={pageAt(page - 1)} prefetch={false} className={buttonClass()}>
                Previous
              </Link>
            )}
            {page < pageCount && (
              <Link href={pageAt(page + 1)} prefetch={false} className={buttonClass()}>
                Next
              </Link>
            )}
          </nav>
        )}
        <ApproveMany />
      </SelectionProvider>
    </Page>
  );
}
