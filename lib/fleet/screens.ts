import type { EventEmitter } from "node:events";
import type { Logger } from "pino";
import type { Ledger } from "@/lib/approval/ledger";
import type { PlanStore } from "@/lib/archive/store";
import type { Access } from "@/lib/auth/access";
import type { Changes } from "@/lib/change/changes";
import type { Results } from "@/lib/change/results";
import type { Fleet } from "@/lib/cluster/fleet";
import { WorkQueue } from "@/lib/queue/work-queue";
import type { LeaderJob } from "@/lib/replicas/replicas";
import type { StackRef } from "@/lib/stack/ref";
import { EpisodeStore } from "@/lib/troubleshooting/episode-store";
import type { User } from "@/lib/user";
import { contentsOf, type StackContents } from "./contents";
import { FleetIndexStore } from "./index-store";
import type { Database } from "@/lib/db/tables";
import type { Stacks } from "./stacks";
import { Indexer } from "./indexer";
import { Overview } from "./overview";
import { Scope } from "./scope";
import { Scorecards } from "./scorecards";
import { Search } from "./search";
import { readStates, type StatesDeps } from "./states";

export interface FleetScreens {
  overview: Overview;
  scorecards: Scorecards;
  search: Search;
  contents(user: User, stack: StackRef): Promise<StackContents | null>;
  job: LeaderJob;
}

interface Parts {
  database: Database;
  stacks: Stacks;
  changes: Changes;
  results: Results;
  archiver: EventEmitter<{ seen: [StackRef] }>;
  events: { anythingChanged(): void };
}

/** Such a change names no stack, so it refreshes every open page. That happens at most this often. */
const NEIGHBOURS_GAP_MS = 2000;

interface ScreensDeps extends StatesDeps {
  access: Access;
  fleet: Fleet;
  plans: PlanStore;
  ledger: Ledger;
  log: Logger;
}

export function startFleetScreens(
  deps: ScreensDeps,
  { database, stacks, changes, results, archiver, events }: Parts,
): FleetScreens {
  const { fleet, access, ledger, plans, log } = deps;
  const scope = new Scope(fleet, access, () => readStates(deps));
  const index = new FleetIndexStore(database);
  const indexer = new Indexer(index, plans, log);
  archiver.on("seen", (stack) => indexer.planSeen(stack));
  ledger.on("changed", (stack) => indexer.approvalChanged(stack));

  const refreshes = new WorkQueue({
    run: () => events.anythingChanged(),
    onError: (err) => log.error({ err }, "an event was not sent"),
  }).start();
  fleet.on("neighbours", () => refreshes.addAfter(NEIGHBOURS_GAP_MS));

  return {
    overview: new Overview(scope, stacks, results),
    scorecards: new Scorecards(scope, index, new EpisodeStore(database), indexer, deps),
    search: new Search(scope, index, indexer, changes),
    contents: (user, stack) => contentsOf({ scope, index, indexer }, user, stack),
    job: indexer,
  };
}
