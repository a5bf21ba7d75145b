import type { Metadata } from "next";
import Link from "next/link";
import type { ReactNode } from "react";
import { type QueryProps, readPageQuery } from "@/app/_lib/page-query";
import { server } from "@/app/_lib/server";
import { readView } from "@/app/_lib/view";
import { ClusterNotices } from "@/components/fleet/cluster-notices";
import { ApproveMany } from "@/components/many/approve-many";
import { PlanFamily } from "@/components/many/plan-family";
import { SelectionProvider } from "@/components/many/selection";
import { FilterField } from "@/components/ui/filter-field";
import { Live } from "@/components/ui/live";
import { Empty, Page, PageTitle } from "@/components/ui/page";
import { Pager } from "@/components/ui/pager";
import { counted } from "@/lib/plan/review/wording";
import { pageNumber, stackQuery } from "@/lib/stack/filter";

export const metadata: Metadata = { title: "Approve many" };

const pageQuery = stackQuery.extend({ page: pageNumber });

export default async function ApproveManyPage(props: QueryProps): Promise<ReactNode> {
  const { query, isFiltered, hrefWith } = await readPageQuery("/approve", pageQuery, props);
  const { data, view } = await readView("/approve", props, async (user) => ({
    page: await server().alike.page(user, query, query.page),
    clusters: server().stacks.clusters(),
  }));
  const { page, clusters } = data;
  const { items: families, total } = page;

  return (
    <Page>
      <Live view={view} />
      <PageTitle title="Approve many">
        Plans with the same changes are grouped, and those that differ show how.
      </PageTitle>
      <ClusterNotices clusters={clusters} />
      <form role="search" className="flex flex-wrap items-center gap-2">
        <FilterField type="search" name="q" value={query.q} label="Cluster, namespace, name or path" />
        <span className="ml-auto shrink-0 text-muted">{counted(total, "plan waits", "plans wait")}</span>
      </form>
      <SelectionProvider
        offered={families.flat().flatMap(({ plans }) => plans.flatMap(({ id, obstacle }) => (obstacle ? [] : id)))}
      >
        {families.map((groups) => (
          <PlanFamily key={groups[0]?.plans[0]?.id} groups={groups} />
        ))}
        {total === 0 && (
          <Empty title={isFiltered ? "No waiting plan matches" : "No plan that can be approved waits"}>
            <Link href={isFiltered ? "/approve" : "/"} className="link">
              {isFiltered ? "Clear the filter" : "Back to the inbox"}
            </Link>
          </Empty>
        )}
        {page.pages > 1 && (
          <div>
            <Pager page={page} noun="plan" hrefWith={hrefWith} />
            <p className="text-muted">Approve what you chose here before you go on.</p>
          </div>
        )}
        <ApproveMany />
      </SelectionProvider>
    </Page>
  );
}
