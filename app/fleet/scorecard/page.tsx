import type { Metadata } from "next";
import type { ReactNode } from "react";
import { type QueryProps, readPageQuery } from "@/app/_lib/page-query";
import { server } from "@/app/_lib/server";
import { readView } from "@/app/_lib/view";
import { type Choice, clusterChoice, namespaceChoice } from "@/components/fleet/choices";
import { Filters } from "@/components/fleet/filters";
import { FleetPage } from "@/components/fleet/fleet-page";
import { NoStacks } from "@/components/fleet/no-stacks";
import { Charts } from "@/components/fleet/score/charts";
import { ScoreList } from "@/components/fleet/score/score-list";
import { Misses, Totals } from "@/components/fleet/score/totals";
import { Section } from "@/components/ui/page";
import { Pager } from "@/components/ui/pager";
import { counted } from "@/lib/plan/review/wording";
import { RANGE_IDS, RANGES } from "@/lib/workspace/score/history";
import { CHECK_IDS, CHECKS } from "@/lib/workspace/score/model";
import { scoreQuery } from "@/lib/workspace/score/summary";

export const metadata: Metadata = { title: "Scorecard" };

const PATH = "/fleet/scorecard";
const CHOICES: Choice[] = [
  {
    name: "miss",
    label: "Miss",
    all: "All stacks",
    options: CHECK_IDS.map((id) => [id, CHECKS[id].missed]),
  },
  {
    name: "sort",
    label: "Order",
    all: "By misses",
    options: [
      ["runs", "By runs a day"],
      ["name", "By name"],
    ],
  },
  { name: "range", label: "Range", all: "Recent history", options: RANGE_IDS.map((id) => [id, RANGES[id].label]) },
];

export default async function ScorecardPage(props: QueryProps): Promise<ReactNode> {
  const { query, isFiltered, hrefWith } = await readPageQuery(PATH, scoreQuery, props);
  const { data, view } = await readView(PATH, props, async (user) => ({
    card: await server().fleet.scorecards.ofFleet(user, query),
    clusters: server().stacks.clusters(),
  }));
  const { card, clusters } = data;
  const nothing = <NoStacks unfiltered={isFiltered ? PATH : null} />;
  const workspaces = card.listedWorkspaces;
  const totalText =
    counted(card.page.total - workspaces, "stack") + (workspaces > 0 ? ` and ${counted(workspaces, "workspace")}` : "");
  return (
    <FleetPage path={PATH} clusters={clusters} view={view}>
      <Filters choices={[clusterChoice(clusters), namespaceChoice(card.namespaces), ...CHOICES]} />
      {card.count === 0 ? (
        nothing
      ) : (
        <>
          <Totals summary={card} />
          <Section title="Over time">
            <Charts history={card.history} />
          </Section>
          <Section title={workspaces > 0 ? "Stacks and workspaces" : "Stacks"} count={card.page.total}>
            <Misses misses={card.misses} chosen={query.miss} hrefWith={hrefWith} />
            {card.page.total === 0 ? nothing : <ScoreList scores={card.page.items} />}
            <Pager page={card.page} noun="stack" totalText={totalText} hrefWith={hrefWith} />
          </Section>
        </>
      )}
    </FleetPage>
  );
}
