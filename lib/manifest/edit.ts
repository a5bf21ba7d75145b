import { cached } from "@/lib/cached";
import { done, fail, type Outcome } from "@/lib/outcome";
import { stackKey, type StackRef } from "@/lib/stack/ref";
import type { BranchEntry } from "./approvals-branch/edit-values";
import type { Intent } from "./intent";
import { carryOut } from "./intents";
import type { Fleet } from "./live";
import { findLocations } from "./origin";
import { withoutOtherTeams } from "./other-teams";
import { discoverWorld } from "./roots";
import { isThisRepository, type Scope } from "./scope";
import type { FileEdit, RepoTree } from "./tree";
import { View } from "./view";
import type { World } from "./world";

export interface EditRequest {
  stack: StackRef;
  intent: Intent;
  /** Set if it is for the approvals branch, and not for the manifests. */
  onBranch?: BranchEntry;
}

export interface EditContext {
  fleet: Fleet;
  tree: RepoTree;
  /** This repository's address and its aliases. */
  urls: readonly string[];
  /** False: the repository turned holds off. */
  holds: boolean;
  /** The branch that `tree` is of. By default, the one that the first stack's applier follows. */
  branch?: string;
  /** Set where `fleet` is a selection of objects, so that an Application which it lacks may still exist. */
  isPartial?: boolean;
}

export interface TreeEdit {
  /** Empty if the tree already says what was asked. */
  edits: FileEdit[];
  warnings: string[];
  /**
   * By a stack's key, the commit that these edits hold its source at. A hold that is there already is left out: it may
   * be the owner's own pin, which a release must not lift. So keep the value from the edit that was committed.
   */
  holds: Record<string, string>;
}

type Discovered = Pick<World, "roots" | "units"> & { warnings: string[] };

const discovered = new WeakMap<Fleet, WeakMap<RepoTree, Map<string, Discovered>>>();

/** Finding what a tree is built into is most of an edit's time, and doctor tries an edit for every stack. */
export function worldAt(context: Omit<EditContext, "holds" | "branch"> & Pick<Scope, "branch">): World {
  const { tree, fleet, urls, branch, isPartial = false } = context;
  const scope: Scope = { fleet, urls, branch, isPartial, warnings: new Set() };
  const ofFleet = cached(discovered, scope.fleet, () => new WeakMap());
  const ofTree = cached(ofFleet, tree, () => new Map());
  const view = new View(tree);
  const key = JSON.stringify([scope.urls, scope.branch, scope.isPartial]);
  const discover = (): Discovered => ({ ...discoverWorld(view, scope), warnings: [...scope.warnings] });
  const { roots, units, warnings } = cached(ofTree, key, discover);
  for (const warning of warnings) scope.warnings.add(warning);
  return { view, scope, roots, units };
}

/** Carries out the requests one after another, each proved by building the tree again. One refusal refuses all. */
export function editTree(requests: EditRequest[], context: EditContext): Outcome<TreeEdit> {
  const editor = new Editor(requests, context);
  let result = editor.next();
  while (result === null) result = editor.next();
  return result;
}

/** The same one request at a time, for a caller that has other work. */
export class Editor {
  private world: World | undefined;
  private count = 0;
  private readonly holds: Record<string, string> = {};

  constructor(
    private readonly requests: EditRequest[],
    private readonly context: EditContext,
  ) {}

  /** Null while requests are left. A call that is broken off leaves no trace, and can be made again. */
  next(): Outcome<TreeEdit> | null {
    const { requests, context, holds } = this;
    this.world ??= worldAt({ ...context, branch: context.branch ?? branchOf(requests[0], context) });
    const request = requests[this.count];
    if (request) {
      const result = carryOut(this.world, request.stack, request.intent, context.holds);
      if (!result.ok) {
        const { code, detail, ...more } = result.problem;
        return requests.length === 1 ? result : fail(code, `${stackKey(request.stack)}: ${detail}`, more);
      }
      this.world = result.value.world;
      if (result.value.commit) holds[stackKey(request.stack)] = result.value.commit;
    }
    if (++this.count < requests.length) return null;
    const stacks = requests.map(({ stack }) => stack);
    const warnings = withoutOtherTeams(context.fleet, stacks, [...this.world.scope.warnings]);
    return done({ edits: this.world.view.edits(), warnings, holds });
  }
}

function branchOf(request: EditRequest | undefined, context: EditContext): string | null {
  const locations = request ? findLocations(request.stack, context.fleet) : [];
  return locations.find(({ url }) => isThisRepository(context, url))?.branch ?? null;
}
