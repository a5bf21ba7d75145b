import type { Metadata } from "next";
import Link from "next/link";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { pageUser } from "@/app/_lib/page";
import { server } from "@/app/_lib/server";
import { ClusterNotices } from "@/components/fleet/cluster-notices";
import { StackFilters } from "@/components/fleet/stack-filters";
import { StackList } from "@/components/fleet/stack-list";
import { ListKeys } from "@/components/shell/list-keys";
import { buttonClass } from "@/components/ui/button";
import { Live } from "@/components/ui/live";
import { Empty, Page, PageTitle } from "@/components/ui/page";
import { stackQuery } from "@/lib/stack/filter";

export const metadata: Metadata = { title: "Stacks" };

type Query = Record<string, string | string[] | undefined>;

export default async function StacksPage({ searchParams }: { searchParams: Promise<Query> }): Promise<ReactNode> {
  const given = Object.entries(await searchParams).flatMap(([key, value]): [string, string][] =>
    value ? [[key, String(value)]] : [],
  );
  const query = stackQuery.safeParse(Object.fromEntries(given)).data ?? redirect("/stacks");
  const user = await pageUser();
  const { items, next, total, namespaces, clusters } = await server().stacks.list(user, query);
  const filters = given.filter(([key]) => key !== "cursor");
  const pageAt = (cursor: string | null): string =>
    `/stacks?${new URLSearchParams(cursor === null ? filters : [...filters, ["cursor", cursor]])}`;

  return (
    <Page>
      <Live />
      <ListKeys />
      <PageTitle title="Stacks" />
      <ClusterNotices clusters={clusters} />
      <div className="flex flex-col gap-3">
        <StackFilters clusters={clusters.map(({ name }) => name)} namespaces={namespaces} />
        {items.length > 0 && <StackList stacks={items} />}
        {items.length === 0 && given.length > 0 && (
          <Empty title="No stack matches">
            <Link href="/stacks" className="link">
              Clear the filters
            </Link>
          </Empty>
        )}
        {items.length === 0 && given.length === 0 && (
          <Empty title="No stacks to show">
            You see a stack if Kubernetes RBAC lets you <code>get</code> its Terraform object.
          </Empty>
        )}
        <div className="flex items-center gap-2">
          <p role="status" className="flex-1 text-muted">
            {items.length < total && `${items.length} of `}
            {total} {total === 1 ? "stack" : "stacks"}
          </p>
          {query.cursor !== undefined && (
            <Link href={pageAt(null)} className={buttonClass()}>
              First page
            </Link>
          )}
          {next !== null && (
            <Link href={pageAt(next)} className={buttonClass()}>
              Next page
            </Link>
          )}
        </div>
      </div>
    </Page>
  );
}
