import type { Metadata } from "next";
import Link from "next/link";
import type { ReactNode } from "react";
import { type QueryProps, readPageQuery } from "@/app/_lib/page-query";
import { server } from "@/app/_lib/server";
import { readView } from "@/app/_lib/view";
import { clusterChoice, namespaceChoice, OPERATOR_CHOICE, STACK_CHOICES } from "@/components/fleet/choices";
import { ClusterNotices } from "@/components/fleet/cluster-notices";
import { Filters } from "@/components/fleet/filters";
import { NoStacks } from "@/components/fleet/no-stacks";
import { StackList } from "@/components/fleet/stack-list";
import { WorkspaceList } from "@/components/fleet/workspace-list";
import { ListKeys } from "@/components/shell/list-keys";
import { Live } from "@/components/ui/live";
import { Page, PageTitle, Section } from "@/components/ui/page";
import { CursorPager } from "@/components/ui/pager";
import { inventoryQuery } from "@/lib/stack/filter";
import { withoutMessage } from "@/lib/stack/message";

export const metadata: Metadata = { title: "Stacks" };

/** How many workspaces stand under the first page of stacks. */
const WORKSPACES_BESIDE = 20;

export default async function StacksPage(props: QueryProps): Promise<ReactNode> {
  const { query: given, isFiltered, hrefWith } = await readPageQuery("/stacks", inventoryQuery, props);
  const query = { ...given, phase: undefined, state: given.phase };
  const isWorkspaces = query.kind === "workspace";
  const { data, view } = await readView("/stacks", props, async (user) => {
    const page = await server().stacks.list(user, {
      previews: "hide",
      ...query,
      limit: isWorkspaces ? 1 : query.limit,
    });
    const workspaces = await server().fleet.overview.workspaces(user, {
      ...query,
      limit: isWorkspaces ? query.limit : WORKSPACES_BESIDE,
    });
    return { stacks: { ...page, items: page.items.map(withoutMessage) }, workspaces };
  });
  const { stacks, workspaces } = data;
  // No workspace has a guard.
  const list = !isWorkspaces ? stacks : query.guard === undefined ? workspaces : { items: [], next: null, total: 0 };
  const { items } = list;
  const hasBeside =
    query.kind === undefined && query.guard === undefined && query.cursor === undefined && workspaces.total > 0;

  return (
    <Page>
      <Live view={view} />
      <ListKeys />
      <PageTitle title="Stacks" />
      <ClusterNotices clusters={stacks.clusters} />
      <div className="flex flex-col gap-3">
        <Filters
          placeholder="Search by name or path"
          choices={[
            clusterChoice(stacks.clusters),
            namespaceChoice([...new Set([...stacks.namespaces, ...workspaces.namespaces])].sort()),
            ...STACK_CHOICES,
            ...(workspaces.namespaces.length > 0 || query.kind ? [OPERATOR_CHOICE] : []),
          ]}
        />
        {items.length > 0 &&
          (isWorkspaces ? <WorkspaceList workspaces={workspaces.items} /> : <StackList stacks={stacks.items} />)}
        {items.length === 0 && !hasBeside && <NoStacks unfiltered={isFiltered ? "/stacks" : null} />}
        <CursorPager
          page={list}
          noun={isWorkspaces ? "workspace" : "stack"}
          isFirst={query.cursor === undefined}
          hrefWith={hrefWith}
        />
      </div>
      {hasBeside && (
        <Section title="Run by HashiCorp's operator" count={workspaces.total}>
          <WorkspaceList workspaces={workspaces.items} />
          {workspaces.next !== null && (
            <Link href={hrefWith({ kind: "workspace" })} className="link">
              Show all {workspaces.total}
            </Link>
          )}
        </Section>
      )}
    </Page>
  );
}
