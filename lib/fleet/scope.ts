import type { Access } from "@/lib/auth/access";
import type { User } from "@/lib/user";
import type { Fleet } from "@/lib/cluster/fleet";
import { WORKLOAD_KINDS, WORKSPACE } from "@/lib/cluster/neighbours";
import type { Resource } from "@/lib/cluster/reviews";
import type { Kind } from "@/lib/cluster/watch";
import { WATCHED_KINDS } from "@/lib/manifest/live";
import { type Delivery, deliveryOfStack, type Sight, workspaceDeliveries } from "@/lib/workspace/delivery";
import { type Deliveries, type Members, secretId } from "@/lib/workspace/graph/build";
import { type StackRef, stackKey } from "@/lib/stack/ref";
import type { Stack } from "@/lib/stack/stack";
import type { Workspace } from "@/lib/workspace/workspace";
import type { StateOf } from "./states";

const itself = (ref: StackRef): StackRef => ref;
const resourceOf = ({ group, plural }: Kind): Resource => ({ group, resource: plural });

/** What one reader may see of the fleet. Each kind is asked of RBAC as its own resource. */
export class Scope {
  private known: { objects: Sight["objects"]; deliveries: Deliveries } | undefined;

  constructor(
    readonly fleet: Fleet,
    readonly access: Access,
    readonly states: () => Promise<StateOf>,
  ) {
    fleet.on("neighbours", () => (this.known = undefined));
  }

  /** Without the Branch Planner's copies, which manage nothing. */
  async stacks(user: User, cluster?: string, namespaces?: ReadonlySet<string>): Promise<Stack[]> {
    const all = this.fleet.stacks.filter(
      (stack) =>
        !stack.isPreview && (cluster ?? stack.cluster) === stack.cluster && (namespaces?.has(stack.namespace) ?? true),
    );
    return this.access.visible(user, all, itself);
  }

  /** In the order of their keys. */
  async workspaces(user: User, cluster?: string): Promise<Workspace[]> {
    const all = [...this.fleet.clusters]
      .flatMap(([name, { neighbours }]) => ((cluster ?? name) === name ? neighbours.workspaces : []))
      .sort((a, b) => (stackKey(a) < stackKey(b) ? -1 : 1));
    return all.length === 0 ? [] : this.access.visible(user, all, itself, resourceOf(WORKSPACE));
  }

  async workspace(user: User, ref: StackRef): Promise<Workspace | undefined> {
    if (!(await this.access.allows(user, "get", ref, resourceOf(WORKSPACE)))) return undefined;
    return this.fleet.clusters.get(ref.cluster)?.neighbours.workspaces.find((one) => stackKey(one) === stackKey(ref));
  }

  async stack(user: User, ref: StackRef): Promise<Stack | undefined> {
    return (await this.access.allows(user, "get", ref)) ? this.fleet.stack(ref) : undefined;
  }

  /** `namespaces` narrows the stacks, which are by far the most. */
  async members(user: User, cluster?: string, namespaces?: ReadonlySet<string>): Promise<Members> {
    const { fleet, access } = this;
    const [stacks, workspaces] = await Promise.all([
      this.stacks(user, cluster, namespaces),
      this.workspaces(user, cluster),
    ]);
    const written = new Set(
      [...stacks, ...workspaces].flatMap((one) => (one.outputsSecret === null ? [] : secretId(one, one.outputsSecret))),
    );
    const readers = [...fleet.clusters]
      .flatMap(([name, { neighbours }]) => ((cluster ?? name) === name ? neighbours.workloads : []))
      .filter((workload) => workload.readsSecrets.some((name) => written.has(secretId(workload, name))));
    const workloads = await Promise.all(
      [...WORKLOAD_KINDS, ...WATCHED_KINDS].map((kind) => {
        const ofKind = readers.filter((workload) => workload.kind === kind.kind);
        return ofKind.length === 0 ? [] : access.visible(user, ofKind, itself, resourceOf(kind));
      }),
    );
    const gone = stacks.flatMap(({ dependsOn }) => dependsOn).filter((ref) => fleet.lacks(ref));
    const missing = new Set((await access.visible(user, gone, itself)).map(stackKey));
    return { stacks, workspaces, workloads: workloads.flat(), missing, stateOf: await this.states() };
  }

  /** Each is worked out once, until a Flux or Argo CD object changes. */
  get deliveries(): Deliveries {
    const { objects } = this.fleet;
    if (this.known?.objects !== objects) this.known = { objects, deliveries: this.findDeliveries(objects) };
    return this.known.deliveries;
  }

  private findDeliveries(objects: Sight["objects"]): Deliveries {
    const { clusters } = this.fleet;
    const sight: Sight = {
      objects,
      syncOf: (cluster, ref) => clusters.get(cluster)?.neighbours.syncOf(ref),
      sees: (cluster, kind, namespace) => clusters.get(cluster)?.sees(kind, namespace) ?? false,
    };
    const byStack = new WeakMap<Stack, Delivery>();
    return {
      ofWorkspace: workspaceDeliveries(sight),
      ofStack(stack): Delivery {
        const delivery = byStack.get(stack) ?? deliveryOfStack(sight, stack);
        byStack.set(stack, delivery);
        return delivery;
      },
    };
  }
}
