import Link from "next/link";
import type { ReactNode } from "react";
import { Page, PageTitle } from "@/components/ui/page";

export function PrunedPlan({ planId, detail }: { planId: string; detail: string }): ReactNode {
  return (
    <Page>
      <PageTitle title="This plan is no longer kept">{detail}</PageTitle>
      <Link href={`/audit?plan=${encodeURIComponent(planId)}`} className="link self-start">
        Open its audit trail
      </Link>
    </Page>
  );
}
