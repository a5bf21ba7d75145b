import Link from "next/link";
import type { ReactNode } from "react";
import { ClusterNotices } from "@/components/fleet/cluster-notices";
import { Page, PageTitle } from "@/components/ui/page";
import { currentUser } from "./_lib/page";
import { server } from "./_lib/server";

export default async function NotFound(): Promise<ReactNode> {
  const user = await currentUser();
  return (
    <Page>
      <PageTitle title="Not found">
        There is nothing here, or it is not yours to see. Check the address, ask for the right to <code>get</code> the
        stack, or go to the{" "}
        <Link href="/" className="link">
          inbox
        </Link>
        .
      </PageTitle>
      {user && <ClusterNotices clusters={server().stacks.clusters()} />}
    </Page>
  );
}
