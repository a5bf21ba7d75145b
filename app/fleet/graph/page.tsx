import type { Metadata } from "next";
import Link from "next/link";
import type { ReactNode } from "react";
import { type QueryProps, readPageQuery } from "@/app/_lib/page-query";
import { server } from "@/app/_lib/server";
import { readView } from "@/app/_lib/view";
import { clusterChoice, namespaceChoice } from "@/components/fleet/choices";
import { Filters } from "@/components/fleet/filters";
import { FleetPage } from "@/components/fleet/fleet-page";
import { Blockers } from "@/components/fleet/graph/blockers";
import { GraphPicture } from "@/components/fleet/graph/graph-picture";
import { GraphText } from "@/components/fleet/graph/graph-text";
import { FocusBar } from "@/components/fleet/graph/node-parts";
import { Notice } from "@/components/ui/notice";
import { Empty } from "@/components/ui/page";
import { graphQuery } from "@/lib/workspace/graph/view";

export const metadata: Metadata = { title: "Graph" };

const PATH = "/fleet/graph";
const SHOW: [string, string][] = [
  ["blocked", "Blocked stacks"],
  ["all", "All stacks"],
];

export default async function GraphPage(props: QueryProps): Promise<ReactNode> {
  const { query } = await readPageQuery(PATH, graphQuery, props);
  const read = await readView(PATH, props, async (user) => ({
    ...(await server().fleet.overview.graph(user, query)),
    clusters: server().stacks.clusters(),
  }));
  const { view, namespaces, clusters } = read.data;
  const everything = (
    <Link href={`${PATH}?show=all`} className="link">
      Show all stacks
    </Link>
  );
  return (
    <FleetPage path={PATH} clusters={clusters} view={read.view}>
      {view?.focus ? (
        <FocusBar node={view.focus} />
      ) : (
        <Filters
          choices={[
            clusterChoice(clusters),
            namespaceChoice(namespaces),
            { name: "show", label: "Show", all: "Linked stacks", options: SHOW },
          ]}
        />
      )}
      {view === null && (
        <Empty title="There is no such thing in the graph, or it is not yours to see">{everything}</Empty>
      )}
      {view?.total === 0 && (
        <Empty title={query.show === "blocked" ? "Nothing is blocked" : "Nothing to draw"}>
          A stack is linked by <code>dependsOn</code>, or by a Secret with outputs that something reads. {everything}
        </Empty>
      )}
      {view && view.total > 0 && (
        <>
          <Blockers view={view} />
          {view.total > view.nodes.length && (
            <Notice title={`Showing ${view.nodes.length} of ${view.total} objects`}>
              Choose one to see what lies around it{view.focus ? "." : ", or narrow the filters."}
            </Notice>
          )}
          <GraphPicture nodes={view.nodes} edges={view.edges} focus={view.focus?.id ?? null} />
          <GraphText view={view} />
        </>
      )}
    </FleetPage>
  );
}
