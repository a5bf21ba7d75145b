import Link from "next/link";
import type { ReactNode } from "react";
import { ClusterNotices } from "@/components/fleet/cluster-notices";
import { Page, PageTitle } from "@/components/ui/page";
import { currentUser } from "./_lib/page";
import { server } from "./_lib/server";
import { sharedResult } from "./_lib/view";

/** `children` say why, and end in a way out that the inbox can follow. */
export async function NothingHere({ title, children }: { title: string; children: ReactNode }): Promise<ReactNode> {
  // It comes with every render of the layout, and a shared one is only for those who are signed in.
  const isSignedIn = (await sharedResult()) !== undefined || (await currentUser()) !== null;
  return (
    <Page>
      <PageTitle title={title}>
        {children} or go to the{" "}
        <Link href="/" className="link">
          inbox
        </Link>
        .
      </PageTitle>
      {isSignedIn && <ClusterNotices clusters={server().stacks.clusters()} />}
    </Page>
  );
}
