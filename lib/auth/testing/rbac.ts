import { EventEmitter } from "node:events";
import { pino } from "pino";
import { type StackRef, stackKey } from "@/lib/stack/ref";
import { Access } from "../access";

export const log = pino({ level: "silent" });
export const person = (...groups: string[]) => ({
  username: "someone",
  groups,
  name: "Someone",
  email: null,
  via: { kind: "sso" as const },
});

/** Clusters that answer at once, for tests that move the clock. A grant is `GROUP VERB NAMESPACE/NAME`, and either of the last may be empty. */
export function timedRbac(...names: string[]) {
  const grants = new Set<string>();
  const clusters = names.map((name) => {
    const cluster = {
      config: { name, usernamePrefix: "", groupsPrefix: "" },
      health: { state: "live" },
      namedRights: { among: (_, names) => names },
      calls: 0,
      hangs: false,
      takesMs: 0,
      client: {
        async review(_, { groups, resourceAttributes, nonResourceAttributes }) {
          const { verb, namespace = "", name = "" } = resourceAttributes ?? nonResourceAttributes;
          cluster.calls++;
          if (cluster.takesMs) await new Promise((resolve) => setTimeout(resolve, cluster.takesMs));
          if (cluster.hangs) await new Promise((_, reject) => setTimeout(reject, 10_000, new Error("no answer")));
          const scopes = ["/", `${namespace}/`, `${namespace}/${name}`];
          return {
            status: {
              allowed: groups.some((group) => scopes.some((scope) => grants.has(`${group} ${verb} ${scope}`))),
            },
          };
        },
      },
    };
    return cluster;
  });
  const stacks: StackRef[] = [];
  const fleet = Object.assign(new EventEmitter(), {
    clusters: new Map(clusters.map((one) => [one.config.name, one])),
    stacks,
    stack: (ref: StackRef) => stacks.find((one) => stackKey(one) === stackKey(ref)),
  });
  return { grants, clusters, stacks, access: new Access(fleet as any, log) };
}
