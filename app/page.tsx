import type { Metadata } from "next";
import type { ReactNode } from "react";
import { ClusterNotices } from "@/components/fleet/cluster-notices";
import { FurtherDown, InboxView } from "@/components/inbox/inbox-view";
import { ListKeys } from "@/components/shell/list-keys";
import { Live } from "@/components/ui/live";
import { Page, PageTitle } from "@/components/ui/page";
import { pageUser } from "./_lib/page";
import { server } from "./_lib/server";

export const metadata: Metadata = { title: "Inbox · Countersign" };

export default async function InboxPage(): Promise<ReactNode> {
  const user = await pageUser();
  const inbox = await server().inbox(user);
  return (
    <Page>
      <Live />
      <ListKeys />
      <div className="flex flex-wrap items-baseline justify-between gap-x-4">
        <PageTitle title="Inbox" />
        <FurtherDown inbox={inbox} />
      </div>
      <ClusterNotices clusters={inbox.clusters} />
      <InboxView inbox={inbox} />
    </Page>
  );
}
