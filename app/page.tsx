import type { Metadata } from "next";
import type { ReactNode } from "react";
import { ClusterNotices } from "@/components/fleet/cluster-notices";
import { InboxFilters } from "@/components/inbox/inbox-filters";
import { FurtherDown, InboxView } from "@/components/inbox/inbox-view";
import { ListKeys } from "@/components/shell/list-keys";
import { Live } from "@/components/ui/live";
import { Page, PageTitle } from "@/components/ui/page";
import { inboxQuery } from "@/lib/stack/inbox-query";
import { type QueryProps, readPageQuery } from "./_lib/page-query";
import { server } from "./_lib/server";
import { readView } from "./_lib/view";

export const metadata: Metadata = { title: "Inbox · Countersign" };

export default async function InboxPage(props: QueryProps): Promise<ReactNode> {
  const { query } = await readPageQuery("/", inboxQuery, props);
  const { data: inbox, view } = await readView("/", props, (user) => server().inbox(user, query));
  return (
    <Page>
      <Live view={view} />
      <ListKeys />
      <div className="flex flex-wrap items-baseline justify-between gap-x-4">
        <PageTitle title="Inbox" />
        <FurtherDown inbox={inbox} />
      </div>
      <ClusterNotices clusters={inbox.clusters} />
      <InboxFilters inbox={inbox} query={query} />
      <InboxView inbox={inbox} query={query} />
    </Page>
  );
}
