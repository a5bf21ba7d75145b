import type { Metadata } from "next";
import Link from "next/link";
import { type ReactNode, Suspense } from "react";
import { pageUser, unwrap } from "@/app/_lib/page";
import { server } from "@/app/_lib/server";
import { ClusterNotices } from "@/components/fleet/cluster-notices";
import { StackGuardCard, StackGuardNotices } from "@/components/guard/stack-guard";
import { ActionDialog } from "@/components/stack/action-dialog";
import { Contents } from "@/components/stack/contents";
import { EpisodeList } from "@/components/stack/episode-list";
import { EventList } from "@/components/stack/event-list";
import { LogSection } from "@/components/stack/log-section";
import { StateBadge } from "@/components/stack/state-badge";
import { PlanHistory } from "@/components/stack/plan-history";
import { OriginNotice } from "@/components/stack/preview-notices";
import { PreviewList } from "@/components/stack/previews";
import { StackFacts } from "@/components/stack/stack-facts";
import { StackName } from "@/components/stack/stack-name";
import { StackState } from "@/components/stack/stack-state";
import { remedyFor, Trouble } from "@/components/stack/trouble";
import { Live } from "@/components/ui/live";
import { Page, PageTitle, Section } from "@/components/ui/page";
import { StackUnapprovedNotice } from "@/components/unapproved/stack-notice";
import { STACK_ACTIONS } from "@/lib/stack/actions";
import { refOf, type StackRef, stackKey, stackPath } from "@/lib/stack/ref";
import { LatestChanges } from "./latest-changes";

interface Props {
  params: Promise<StackRef>;
}

export async function generateMetadata({ params }: Props): Promise<Metadata> {
  return { title: stackKey(await params) };
}

export default async function StackPage({ params }: Props): Promise<ReactNode> {
  const ref = refOf(await params);
  const user = await pageUser();
  const { stacks, pastPlans, troubleshooting } = server();
  const [detail, history, found, previews, origin, logs, guard, contents, unapproved] = await Promise.all([
    stacks.detail(user, ref),
    pastPlans(user, ref),
    troubleshooting.troubles.of(user, ref),
    server().previews.of(user, ref),
    server().previews.originOfStack(user, ref),
    troubleshooting.logs.list(user, ref),
    server().guard.ofStack(user, ref),
    server().fleet.contents(user, ref),
    server().unapproved.ofStack(user, ref),
  ]);
  // A stack that has gone keeps its page for as long as it has plans, logs or an apply that nobody approved.
  const hasRemains =
    history.length > 0 ||
    (unapproved.ok && unapproved.value.items.length > 0) ||
    (logs.ok && logs.value.runs.length > 0);
  const stack = detail.ok || !hasRemains ? unwrap(detail) : null;
  const troubles = found.ok ? found.value : null;
  const remedy = stack?.actions.find((action) => troubles && action === remedyFor(troubles));
  // A long list of plans must not stand between an error and its log.
  const isLogFirst = Boolean(troubles?.failure) || stack?.state === "applying";
  const plans = (
    <>
      <Section title="Plans" count={history.length}>
        <PlanHistory plans={history} state={stack?.state} />
        <Link
          href={`/audit?stack=${encodeURIComponent(stackKey(ref))}`}
          prefetch={false}
          className="link w-fit text-xs"
        >
          Audit trail
        </Link>
      </Section>
      {contents && <Contents contents={contents} />}
    </>
  );

  return (
    <Page>
      <Live stack={stackKey(ref)} />
      <div className="flex flex-wrap items-start justify-between gap-3">
        <PageTitle title={<StackName stack={ref} />}>
          {stack ? (
            <StateBadge state={stack.state} />
          ) : (
            "Countersign doesn't see this stack in the cluster now. Its plans are kept."
          )}
        </PageTitle>
        {stack?.mayApprove && (
          <div className="flex flex-wrap gap-2">
            {STACK_ACTIONS.map(
              (action) =>
                action !== remedy && (
                  <ActionDialog key={action} stack={ref} action={action} isOffered={stack.actions.includes(action)} />
                ),
            )}
          </div>
        )}
      </div>
      <ClusterNotices clusters={stacks.clusters().filter(({ name }) => name === ref.cluster)} />
      <div className="grid grid-cols-1 items-start gap-6 lg:grid-cols-[minmax(0,1fr)_20rem]">
        <div className="flex flex-col gap-6">
          <div className="flex flex-col gap-3 empty:hidden">
            {unapproved.ok && (
              <StackUnapprovedNotice {...unapproved.value} lastAppliedAt={stack?.lastAppliedAt ?? null} />
            )}
            {origin && <OriginNotice origin={origin} />}
            <StackGuardNotices view={guard} />
            {stack && <StackState stack={stack} />}
            {stack && troubles && (
              <Trouble
                troubles={troubles}
                isBlocked={stack.state === "blocked"}
                isExplained={guard?.refusal?.isPast === false}
                remedy={
                  remedy && (
                    <div className="text-xs text-muted [&>button]:text-sm [&>button]:text-ink">
                      {stack.mayApprove ? (
                        <ActionDialog stack={ref} action={remedy} />
                      ) : (
                        "Only someone who may approve for this stack can do that."
                      )}
                    </div>
                  )
                }
              />
            )}
          </div>
          {previews.ok && <PreviewList previews={previews.value.items} />}
          {!isLogFirst && plans}
          <LogSection stack={ref} logs={logs} />
          {troubles && <EventList events={troubles.events} />}
          {isLogFirst && plans}
          {troubles && <EpisodeList troubles={troubles} />}
        </div>
        <div className="flex min-w-0 flex-col gap-6">
          <StackGuardCard view={guard} />
          {stack && <StackFacts stack={stack} />}
          {contents && (
            <Link id="scorecard" href={`${stackPath(ref)}/scorecard`} prefetch={false} className="link w-fit">
              Its scorecard and charts
            </Link>
          )}
          <Suspense>
            <LatestChanges stack={ref} />
          </Suspense>
        </div>
      </div>
    </Page>
  );
}
