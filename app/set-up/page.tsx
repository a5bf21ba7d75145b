import type { Metadata } from "next";
import type { ReactNode } from "react";
import { z } from "zod";
import { pageUser } from "@/app/_lib/page";
import { type QueryProps, readPageQuery } from "@/app/_lib/page-query";
import { server } from "@/app/_lib/server";
import { SetUpForm } from "@/components/fleet/set-up-form";
import { Live } from "@/components/ui/live";
import { Empty, Page, PageTitle } from "@/components/ui/page";
import { Pager } from "@/components/ui/pager";
import { numberedPage, pageNumber } from "@/lib/stack/filter";

export const metadata: Metadata = { title: "Set up" };

/** A page's stacks go into one pull request for each repository. */
const STACKS_A_PAGE = 250;
const pageQuery = z.object({ page: pageNumber });

export default async function SetUpPage(props: QueryProps): Promise<ReactNode> {
  const { query, hrefWith } = await readPageQuery("/set-up", pageQuery, props);
  const page = numberedPage(await server().stacks.toSetUp(await pageUser()), query.page, STACKS_A_PAGE);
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
      {page.total > 0 ? (
        <SetUpForm stacks={page.items} />
      ) : (
        <Empty title="Nothing to set up">No stack that you can see lacks either.</Empty>
      )}
      {page.pages > 1 && <Pager page={page} noun="stack" hrefWith={hrefWith} />}
    </Page>
  );
}
