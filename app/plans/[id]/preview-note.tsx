import { type ReactNode, Suspense } from "react";
import { pageUser } from "@/app/_lib/page";
import { server } from "@/app/_lib/server";
import { MatchNotices, OriginNotice } from "@/components/stack/preview-notices";

async function Matches({ planId }: { planId: string }): Promise<ReactNode> {
  const matches = await server().troubleshooting.previews.matches(await pageUser(), planId);
  return matches.length > 0 && <MatchNotices planId={planId} matches={matches} />;
}

/** Says that a plan is a preview, or how it stands to one. The page doesn't wait for what Git and the forge must tell. */
export async function PreviewNote({ planId }: { planId: string }): Promise<ReactNode> {
  const { previews } = server().troubleshooting;
  const user = await pageUser();
  const origin = await previews.originOfPlan(user, planId);
  if (origin) return <OriginNotice origin={origin} />;
  return (
    <Suspense>
      <Matches planId={planId} />
    </Suspense>
  );
}
