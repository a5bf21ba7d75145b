import clsx from "clsx";
import Link from "next/link";
import type { ReactNode } from "react";
import { ListKeys } from "@/components/shell/list-keys";
import { Live } from "@/components/ui/live";
import { Page, PageTitle } from "@/components/ui/page";
import type { ClusterView } from "@/lib/fleet/stacks";
import type { View } from "@/lib/live";
import { ClusterNotices } from "./cluster-notices";
import { FLEET_PLACES } from "./places";

interface FleetPageProps {
  path: (typeof FLEET_PLACES)[number]["href"];
  clusters: ClusterView[];
  view: View;
  children: ReactNode;
}

export function FleetPage({ path, clusters, view, children }: FleetPageProps): ReactNode {
  return (
    <Page>
      <Live view={view} />
      <ListKeys />
      <div className="flex flex-col gap-3">
        <PageTitle title="Fleet" />
        <nav aria-label="Fleet" className="flex flex-wrap border-b">
          {FLEET_PLACES.map(({ href, label }) => (
            <Link
              key={href}
              href={href}
              prefetch={false}
              aria-current={href === path ? "page" : undefined}
              className={clsx(
                "-mb-px border-b-2 px-2.5 py-2 font-medium sm:px-3",
                href === path ? "border-accent" : "border-transparent text-muted hover:text-ink",
              )}
            >
              {label}
            </Link>
          ))}
        </nav>
      </div>
      <ClusterNotices clusters={clusters} />
      <div className="flex flex-col gap-4">{children}</div>
    </Page>
  );
}
