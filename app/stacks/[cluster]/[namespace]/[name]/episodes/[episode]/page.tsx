import type { Metadata } from "next";
import Link from "next/link";
import type { ReactNode } from "react";
import { pageUser, unwrap } from "@/app/_lib/page";
import { server } from "@/app/_lib/server";
import { DriftDiff } from "@/components/stack/drift-diff";
import { EpisodeBadge, EpisodeTimes } from "@/components/stack/episode-list";
import { Errors } from "@/components/stack/failure";
import { StackName } from "@/components/stack/stack-name";
import { Live } from "@/components/ui/live";
import { Page, PageTitle, Section } from "@/components/ui/page";
import { refOf, type StackRef, stackKey, stackPath } from "@/lib/stack/ref";

interface Props {
  params: Promise<StackRef & { episode: string }>;
}

export async function generateMetadata({ params }: Props): Promise<Metadata> {
  return { title: `Drift or failure of ${stackKey(await params)}` };
}

export default async function EpisodePage({ params }: Props): Promise<ReactNode> {
  const { episode: id, ...named } = await params;
  const ref = refOf(named);
  const view = unwrap(await server().troubleshooting.troubles.episode(await pageUser(), ref, id));
  return (
    <Page>
      <Live stack={stackKey(ref)} />
      <PageTitle title={<StackName stack={ref} />}>
        <EpisodeBadge episode={view.episode} /> <EpisodeTimes episode={view.episode} />.{" "}
        <Link href={stackPath(ref)} className="link">
          See the stack as it is now
        </Link>
      </PageTitle>
      {"drift" in view ? (
        <Section title="What drifted, as last reported">
          <DriftDiff drift={view.drift} />
        </Section>
      ) : (
        <Section title={view.failure.title}>
          <Errors failure={view.failure} />
        </Section>
      )}
    </Page>
  );
}
