import Link from "next/link";
import type { ReactNode } from "react";
import { Page, PageTitle } from "@/components/ui/page";

interface Props {
  planId: string;
  detail: string;
  title?: string;
}

export function PrunedPlan({ planId, detail, title = "This plan is no longer kept" }: Props): ReactNode {
  return (
    <Page>
      <PageTitle title={title}>{detail}</PageTitle>
      <Link href={`/audit?plan=${encodeURIComponent(planId)}`} className="link self-start">
        Open its audit trail
      </Link>
    </Page>
  );
}
