import type { Metadata } from "next";
import type { ReactNode } from "react";
import { type QueryProps, readPageQuery } from "@/app/_lib/page-query";
import { server } from "@/app/_lib/server";
import { readView } from "@/app/_lib/view";
import { namespaceChoice } from "@/components/fleet/choices";
import { Filters } from "@/components/fleet/filters";
import { FleetPage } from "@/components/fleet/fleet-page";
import { NoStacks } from "@/components/fleet/no-stacks";
import { RevisionMatrix } from "@/components/fleet/revision-matrix";
import { Pager } from "@/components/ui/pager";
import { matrixQuery } from "@/lib/stack/matrix";

export const metadata: Metadata = { title: "Revisions" };

const PATH = "/fleet/revisions";
const SHOW: [string, string][] = [
  ["shared", "In several clusters"],
  ["differing", "Revisions differ"],
];

export default async function RevisionsPage(props: QueryProps): Promise<ReactNode> {
  const { query, isFiltered, hrefWith } = await readPageQuery(PATH, matrixQuery, props);
  const { data, view } = await readView(PATH, props, async (user) => ({
    matrix: await server().fleet.overview.matrix(user, query),
    clusters: server().stacks.clusters(),
  }));
  const { matrix, clusters } = data;
  return (
    <FleetPage path={PATH} clusters={clusters} view={view}>
      <Filters
        choices={[
          namespaceChoice(matrix.namespaces),
          { name: "show", label: "Show", all: "All stacks", options: SHOW },
        ]}
      />
      {matrix.total === 0 ? (
        <NoStacks unfiltered={isFiltered ? PATH : null} />
      ) : (
        <>
          <RevisionMatrix
            matrix={matrix}
            stale={clusters.flatMap(({ name, state }) => (state === "live" ? [] : name))}
          />
          <Pager page={matrix} noun="row" hrefWith={hrefWith} />
        </>
      )}
    </FleetPage>
  );
}
