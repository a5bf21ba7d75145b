import type { Metadata } from "next";
import type { ReactNode } from "react";
import { pageUser } from "@/app/_lib/page";
import { server } from "@/app/_lib/server";
import { ClusterCard } from "@/components/fleet/cluster-card";
import { FleetPage } from "@/components/fleet/fleet-page";
import { counted } from "@/lib/plan/review/wording";

export const metadata: Metadata = { title: "Clusters" };

export default async function ClustersPage(): Promise<ReactNode> {
  const clusters = await server().fleet.overview.clusters(await pageUser());
  const live = clusters.filter(({ state }) => state === "live").length;
  return (
    <FleetPage path="/fleet" clusters={clusters}>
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
