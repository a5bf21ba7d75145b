import type { Metadata } from "next";
import type { ReactNode } from "react";
import type { QueryProps } from "@/app/_lib/page-query";
import { server } from "@/app/_lib/server";
import { readView } from "@/app/_lib/view";
import { ClusterCard } from "@/components/fleet/cluster-card";
import { FleetPage } from "@/components/fleet/fleet-page";
import { counted } from "@/lib/plan/review/wording";

export const metadata: Metadata = { title: "Clusters" };

export default async function ClustersPage(props: QueryProps): Promise<ReactNode> {
  const { data: clusters, view } = await readView("/fleet", props, (user) => server().fleet.overview.clusters(user));
  const live = clusters.filter(({ state }) => state === "live").length;
  return (
    <FleetPage path="/fleet" clusters={clusters} view={view}>
      <p role="status" className="text-muted">
        {live} of {counted(clusters.length, "cluster is", "clusters are")} live. The counts are of the stacks that you
        may see.
      </p>
      <div className="grid grid-cols-1 gap-3 md:grid-cols-2">
        {clusters.map((cluster) => (
          <ClusterCard key={cluster.name} cluster={cluster} />
        ))}
      </div>
    </FleetPage>
  );
}
