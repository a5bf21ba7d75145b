import type { Metadata } from "next";
import type { ReactNode } from "react";
import { pageUser, unwrap } from "@/app/_lib/page";
import { server } from "@/app/_lib/server";
import { Checks } from "@/components/fleet/score/checks";
import { RunBadge } from "@/components/fleet/workspace-badges";
import { WorkspaceFacts } from "@/components/fleet/workspace-facts";
import { StackName } from "@/components/stack/stack-name";
import { Live } from "@/components/ui/live";
import { Notice } from "@/components/ui/notice";
import { Page, PageTitle, Section } from "@/components/ui/page";
import { refOf, type StackRef, stackKey } from "@/lib/stack/ref";

interface Props {
  params: Promise<StackRef>;
}

export async function generateMetadata({ params }: Props): Promise<Metadata> {
  return { title: `Workspace ${stackKey(await params)}` };
}

export default async function WorkspacePage({ params }: Props): Promise<ReactNode> {
  const [user, ref] = [await pageUser(), refOf(await params)];
  const { overview, scorecards } = server().fleet;
  const workspace = unwrap(await overview.workspace(user, ref));
  const score = await scorecards.ofWorkspace(user, ref);
  return (
    <Page>
      <Live stack={stackKey(ref)} />
      <PageTitle title={<StackName stack={ref} />}>
        <RunBadge run={workspace.run} /> HashiCorp&apos;s operator runs this stack. Its plans are read and confirmed in
        HCP Terraform.
      </PageTitle>
      {!workspace.live && (
        <Notice tone="warn" role="status" title="This is what Countersign last knew">
          It can&apos;t watch the workspaces of cluster {ref.cluster} at present, and keeps trying.
        </Notice>
      )}
      <div className="grid grid-cols-1 items-start gap-6 lg:grid-cols-[20rem_minmax(0,1fr)]">
        <WorkspaceFacts workspace={workspace} />
        {score && (
          <Section title="Scorecard">
            <Checks findings={score.findings} />
          </Section>
        )}
      </div>
    </Page>
  );
}
