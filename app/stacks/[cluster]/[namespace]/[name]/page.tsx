import type { Metadata } from "next";
import type { ReactNode } from "react";
import { pageUser, unwrap } from "@/app/_lib/page";
import { server } from "@/app/_lib/server";
import { ClusterNotices } from "@/components/fleet/cluster-notices";
import { ActionDialog } from "@/components/stack/action-dialog";
import { PhaseBadge } from "@/components/stack/phase-badge";
import { PlanHistory } from "@/components/stack/plan-history";
import { StackFacts } from "@/components/stack/stack-facts";
import { StackName } from "@/components/stack/stack-name";
import { StackState } from "@/components/stack/stack-state";
import { Live } from "@/components/ui/live";
import { Page, PageTitle, Section } from "@/components/ui/page";
import { refOf, type StackRef, stackKey } from "@/lib/stack/ref";

interface Props {
  params: Promise<StackRef>;
}

export async function generateMetadata({ params }: Props): Promise<Metadata> {
  return { title: stackKey(await params) };
}

export default async function StackPage({ params }: Props): Promise<ReactNode> {
  const ref = refOf(await params);
  const user = await pageUser();
  const { stacks, pastPlans } = server();
  const detail = await stacks.detail(user, ref);
  const history = await pastPlans(user, ref);
  // A stack that has gone keeps its page for as long as it has plans.
  const stack = detail.ok || history.length === 0 ? unwrap(detail) : null;

  return (
    <Page>
      <Live stack={stackKey(ref)} />
      <div className="flex flex-wrap items-start justify-between gap-3">
        <PageTitle title={<StackName stack={ref} />}>
          {stack ? (
            <PhaseBadge phase={stack.phase} />
          ) : (
            "Countersign doesn't see this stack in the cluster now. Its plans are kept."
          )}
        </PageTitle>
        {stack?.mayApprove && (
          <div className="flex flex-wrap gap-2">
            {stack.actions.map((action) => (
              <ActionDialog key={action} stack={ref} action={action} />
            ))}
          </div>
        )}
      </div>
      <ClusterNotices clusters={stacks.clusters().filter(({ name }) => name === ref.cluster)} />
      <div className="grid grid-cols-1 items-start gap-6 lg:grid-cols-[minmax(0,1fr)_20rem]">
        <div className="flex flex-col gap-6">
          {stack && <StackState stack={stack} />}
          <Section title="Plans" count={history.length}>
            <PlanHistory plans={history} />
          </Section>
        </div>
        {stack && <StackFacts stack={stack} />}
      </div>
    </Page>
  );
}
