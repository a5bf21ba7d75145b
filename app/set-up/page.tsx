import type { Metadata } from "next";
import type { ReactNode } from "react";
import { pageUser } from "@/app/_lib/page";
import { server } from "@/app/_lib/server";
import { SetUpForm } from "@/components/fleet/set-up-form";
import { Live } from "@/components/ui/live";
import { Empty, Page, PageTitle } from "@/components/ui/page";

export const metadata: Metadata = { title: "Set up" };

export default async function SetUpPage(): Promise<ReactNode> {
  const user = await pageUser();
  const stacks = await server().stacks.toSetUp(user);
  return (
    <Page>
      <Live />
      <PageTitle title="Set up">
        <p className="max-w-prose">
          A plan can be read here once its stack has <code className="font-mono text-xs">storeReadablePlan: human</code>
          . A stack whose code is on its manifest&apos;s branch also needs a source of its own, so that an approval can
          hold it.
        </p>
      </PageTitle>
      {stacks.length > 0 ? (
        <SetUpForm stacks={stacks} />
      ) : (
        <Empty title="Nothing to set up">No stack that you can see lacks either.</Empty>
      )}
    </Page>
  );
}
