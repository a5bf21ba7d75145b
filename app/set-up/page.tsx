import type { Metadata } from "next";
import type { ReactNode } from "react";
import { z } from "zod";
import { type QueryProps, readPageQuery } from "@/app/_lib/page-query";
import { server } from "@/app/_lib/server";
import { readView } from "@/app/_lib/view";
import { SetUpControllers } from "@/components/fleet/set-up-controllers";
import { SetUpDialog } from "@/components/fleet/set-up-dialog";
import { SetUpForm } from "@/components/fleet/set-up-form";
import { Live } from "@/components/ui/live";
import { Empty, Page, PageTitle, Section } from "@/components/ui/page";
import { Pager } from "@/components/ui/pager";
import { counted } from "@/lib/plan/review/wording";
import { numberedPage, pageNumber } from "@/lib/stack/filter";
import { MAX_SET_UP } from "@/lib/stack/limits";

export const metadata: Metadata = { title: "Set up" };

const pageQuery = z.object({ page: pageNumber });

export default async function SetUpPage(props: QueryProps): Promise<ReactNode> {
  const { query, hrefWith } = await readPageQuery("/set-up", pageQuery, props);
  const { stacks, actions } = server();
  const { data, view } = await readView("/set-up", props, async (user) => {
    const [controllers, lacking, onBranch] = await Promise.all([
      stacks.controllersToSetUp(user),
      stacks.toSetUp(user),
      stacks.mayLeaveBranch(user),
    ]);
    // A page's stacks go into one pull request for each repository.
    return { controllers, page: numberedPage(lacking, query.page, MAX_SET_UP), onBranch };
  });
  const { controllers, page, onBranch } = data;
  return (
    <Page>
      <Live view={view} />
      <PageTitle title="Set up">
        <p className="max-w-prose">
          {actions.setsUpGuard ? (
            "A plan can be approved here once its stack is guarded, so that only what was read is applied. While Countersign is down, a guarded stack can't plan."
          ) : (
            <>
              A plan can be read here once its stack has{" "}
              <code className="font-mono text-xs">storeReadablePlan: human</code>.
            </>
          )}
        </p>
      </PageTitle>
      {controllers.length > 0 && (
        <Section title="First, the controller">
          <SetUpControllers controllers={controllers} />
        </Section>
      )}
      {/* It keeps its place when the controller's step goes, or it would lose what was chosen in it. */}
      {page.total > 0 && (
        <Section title={controllers.length > 0 ? "Then, the stacks" : "Stacks"}>
          <SetUpForm stacks={page.items} />
        </Section>
      )}
      {controllers.length + page.total === 0 && (
        <Empty title="Nothing to set up">No stack that you can see lacks anything.</Empty>
      )}
      {page.pages > 1 && <Pager page={page} noun="stack" hrefWith={hrefWith} />}
      {onBranch.length > 0 && (
        <Section title="Leaving the approvals branch">
          <p className="max-w-prose text-muted">
            One change puts back what set-up changed, but for the guard. A single stack leaves from its own page.
          </p>
          <SetUpDialog
            stacks={onBranch}
            approvals="in-place"
            variant="plain"
            label={`Preview leaving for ${counted(onBranch.length, "stack")}`}
            title="Leave the approvals branch"
            description="Approvals become edits of the manifests again."
          />
        </Section>
      )}
    </Page>
  );
}
