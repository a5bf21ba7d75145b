import Link from "next/link";
import type { ReactNode } from "react";
import { Empty } from "@/components/ui/page";
import { DoctorLink } from "./doctor-link";

/** `unfiltered` is the page without its filters, or null if it has none. */
export function NoStacks({ unfiltered }: { unfiltered: string | null }): ReactNode {
  return unfiltered === null ? (
    <Empty title="No stacks to show">
      You see a stack if Kubernetes RBAC lets you <code>get</code> its Terraform object. If you expect some, ask whoever
      manages the cluster. <DoctorLink />
    </Empty>
  ) : (
    <Empty title="No stack matches">
      <Link href={unfiltered} className="link">
        Clear the filters
      </Link>
    </Empty>
  );
}
