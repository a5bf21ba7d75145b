import type { z } from "zod";
import { setImmediate as breathe } from "node:timers/promises";
import type { Changes } from "@/lib/change/changes";
import type { User } from "@/lib/user";
import { hasWords } from "@/lib/stack/filter";
import { asInInventory, findInInventory } from "@/lib/stack/inventory";
import { refOf, refOfKey, stackKey, type StackRef } from "@/lib/stack/ref";
import type { FleetIndexStore } from "./index-store";
import type { Indexer } from "./indexer";
import type { Scope } from "./scope";
import type * as schema from "./schema";
import { namedWithState } from "./states";

export type ResourceHit = Found["resources"][number];

export type Found = z.output<typeof schema.found>;

const OF_EACH = 12;
const MAX_WORDS = 12;
/** Other requests get a turn between two such batches. */
const STACKS_AT_ONCE = 250;

/** A whole name beats the start of one, and that any other match. */
function bestFirst<T extends StackRef>(items: T[], words: string[]): T[] {
  const rank = (item: T): number => {
    if (words.includes(item.name) || words.includes(stackKey(item).toLowerCase())) return 0;
    return words.some((word) => item.name.startsWith(word)) ? 1 : 2;
  };
  return items
    .filter((item) => hasWords(stackKey(item), words))
    .map((item) => ({ item, rank: rank(item) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ item }) => item);
}

function shortest(hits: ResourceHit[]): ResourceHit[] {
  return hits.sort((a, b) => a.address.length - b.address.length).slice(0, OF_EACH + 1);
}

/** What the command palette finds. Stacks are sifted by RBAC before anything is searched or counted. */
export class Search {
  constructor(
    private readonly scope: Scope,
    private readonly index: FleetIndexStore,
    private readonly indexer: Indexer,
    private readonly changes: Pick<Changes, "find">,
  ) {}

  async find(user: User, text: string): Promise<Found> {
    // A NUL would end the database's pattern early.
    const typed = text
      .split(/[\s\p{Cc}]+/u)
      .filter(Boolean)
      .slice(0, MAX_WORDS);
    const words = typed.map((word) => word.toLowerCase());
    const [visible, visibleWorkspaces] = await Promise.all([this.scope.stacks(user), this.scope.workspaces(user)]);
    const stacks = bestFirst(visible, words);
    const workspaces = bestFirst(visibleWorkspaces, words);
    // The database folds case by its own rules, so it gets the words as they were typed.
    const planned = words.length === 0 ? [] : await this.inPlans(user, typed);
    const known = new Set(planned.map(({ stack, address }) => `${stackKey(stack)} ${asInInventory(address)}`));
    const listed = words.length === 0 ? [] : await this.inInventories(visible, words);
    const onlyListed = listed.filter(({ stack, address }) => !known.has(`${stackKey(stack)} ${address}`));
    const resources = shortest([...planned, ...onlyListed]);
    const stateOf = await this.scope.states();
    return {
      stacks: stacks.slice(0, OF_EACH).map((stack) => namedWithState(stack, stateOf)),
      workspaces: workspaces.slice(0, OF_EACH).map((workspace) => ({ ...refOf(workspace), run: workspace.run.state })),
      resources: resources.slice(0, OF_EACH),
      changes: await this.changes.find(user, text),
      hasMore: [stacks, workspaces, resources].some(({ length }) => length > OF_EACH),
    };
  }

  /** Plans outlive their stack, so those of stacks that have gone are searched too. */
  private async inPlans(user: User, words: string[]): Promise<ResourceHit[]> {
    const { fleet, access } = this.scope;
    await this.indexer.catchUp();
    const refs = (await this.index.plannedStacks()).map(refOfKey).filter((ref) => !fleet.stack(ref)?.isPreview);
    const keys = (await access.visible(user, refs, (ref) => ref)).map(stackKey);
    const hits: ResourceHit[] = [];
    while (keys.length > 0) {
      const rows = await this.index.findAddresses(keys.splice(0, STACKS_AT_ONCE), words, OF_EACH + 1);
      for (const { stack, address, plan_id: id, action, seen_at: seenAt } of rows) {
        hits.push({ stack: refOfKey(stack), address, plan: { id, action, seenAt } });
      }
      await breathe();
    }
    return shortest(hits);
  }

  private async inInventories(stacks: StackRef[], words: string[]): Promise<ResourceHit[]> {
    const wanted = words.map(asInInventory);
    let hits: ResourceHit[] = [];
    for (let at = 0; at < stacks.length; at += STACKS_AT_ONCE) {
      for (const stack of stacks.slice(at, at + STACKS_AT_ONCE)) {
        const key = stackKey(stack);
        const inventory = this.scope.fleet.clusters.get(stack.cluster)?.inventories.get(key);
        if (inventory === undefined) continue;
        for (const address of findInInventory(inventory, key, wanted))
          hits.push({ stack: refOf(stack), address, plan: null });
      }
      hits = shortest(hits);
      await breathe();
    }
    return hits;
  }
}
