import { randomUUID } from "node:crypto";
import pLimit from "p-limit";
import { setUpGuard } from "@/demo/guard/set-up";
import type { Kind } from "@/demo/kube/objects";
import { addresses } from "@/demo/platform/definition";
import { startPlatform } from "@/demo/platform/platform";
import { startOidc } from "@/demo/web/oidc";
import { CLIENT, startGitHub } from "@/lib/auth/testing/github";
import { deployment } from "@/lib/guard/testing/deployment";
import { mountEntries, mountFor } from "@/lib/stack/mount";
import { chartRbac, RELEASE } from "../harness/chart";
import { startCountersign } from "../harness/countersign";
import { type Kube, type Rule, startKube } from "../harness/kube";
import { freePort, makeFolder, removeFolder } from "../harness/processes";
import { share, SHARING_STACKS } from "./shared";
import { BYSTANDERS, CLUSTER, NEIGHBOURS, OUTSIDERS, OWNERS, twoTeams, WORKSPACE_CRD } from "./stacks";

/** Those who call with a Kubernetes token, and their groups. */
const USERS = {
  viewer: ["viewers"],
  outsider: ["outsiders"],
  approver: ["owners"],
  leaver: [],
  monitoring: ["system:monitoring"],
};
export type Holder = keyof typeof USERS;

const nameOf = (holder: Holder): string => (holder === "approver" ? "canary-approver" : holder);
export const stackRule = (...verbs: string[]): Rule => ({
  apiGroups: ["infra.contrib.fluxcd.io"],
  resources: ["terraforms"],
  verbs,
});

/** The demo's controllers play the stacks' past in memory, which takes a second, and the result is copied. */
async function playStacks(dir: string, writeTargets: number) {
  const access = { tokens: new Map(), grants: [] };
  const platform = await startPlatform({
    dir,
    stacks: [...twoTeams(writeTargets), ...SHARING_STACKS],
    access,
    manual: true,
  });
  await share(platform);
  await platform.stop();
  const { store } = platform.clusters[0]!;

  async function copyTo({ admin }: Kube): Promise<void> {
    await Promise.all(["flux-system", BYSTANDERS, OWNERS, OUTSIDERS].map((name) => admin.createNamespace(name)));
    const uids = new Map<string | undefined, string | undefined>();
    const limit = pLimit(8);
    for (const kinds of [["GitRepository", "Kustomization", "Terraform"], ["ConfigMap"]] as Kind[][]) {
      const objects = (await Promise.all(kinds.map((kind) => store.list(kind)))).flat();
      const copyOne = async ({ metadata, ...object }: (typeof objects)[number]) => {
        const { name, namespace, labels, annotations } = metadata;
        const ownerReferences = metadata.ownerReferences?.map((owner) => ({ ...owner, uid: uids.get(owner.uid) }));
        const copy = await admin.apply({
          ...object,
          metadata: { name, namespace, labels, annotations, ownerReferences },
        });
        uids.set(metadata.uid, copy.metadata.uid);
      };
      await Promise.all(objects.map((object) => limit(copyOne, object)));
    }
    for (const object of NEIGHBOURS) await admin.apply(object);
  }
  return { repositories: platform.repositories, copyTo };
}

/** Countersign gets the roles that it ships with. Gives its token. */
async function grantAccess(kube: Kube): Promise<string> {
  const token = await kube.serviceAccountToken(RELEASE, RELEASE);
  for (const object of await chartRbac()) await kube.admin.apply(object);
  const around = { apiGroups: ["", "apps", "app.terraform.io"], resources: ["*"], verbs: ["get", "list", "watch"] };
  const group = (name: string) => ({ kind: "Group" as const, name });
  await Promise.all([
    kube.grant({ kind: "ServiceAccount", namespace: RELEASE, name: RELEASE }, [around]),
    kube.grant(group("viewers"), [stackRule("get"), { ...around, resources: ["workspaces"] }]),
    kube.grant(group("owners"), [stackRule("get", "approve"), around], OWNERS),
    kube.grant(group("outsiders"), [stackRule("get", "approve"), around], OUTSIDERS),
    kube.grant(group("sso:owners"), [stackRule("get", "approve")], OWNERS),
    kube.grant(group("sso:acme:shop"), [stackRule("get")], OUTSIDERS),
  ]);
  return token;
}

/**
 * One real API server with two teams' stacks, and two Countersigns. `server` watches all, and signs in through OIDC.
 * `control` is blind to the owners' namespace, so it shows what outsiders should see, and signs in through GitHub.
 */
export async function startWorld(writeTargets: number) {
  const stops: (() => Promise<unknown>)[] = [];
  async function stop(): Promise<void> {
    for (const one of stops.splice(0).reverse()) await one();
  }
  /** Waits for all, so that none is left running when another fails. */
  async function together<T extends Promise<unknown>[]>(...parts: T) {
    await Promise.allSettled(parts);
    return Promise.all(parts);
  }
  async function keep<T extends { stop(): Promise<unknown> }>(starting: Promise<T>): Promise<T> {
    const part = await starting;
    stops.push(part.stop);
    return part;
  }

  try {
    const dir = await makeFolder("access");
    stops.push(() => removeFolder(dir));
    const users = Object.fromEntries(
      Object.entries(USERS).map(([holder, groups]) => [nameOf(holder as Holder), groups]),
    );
    const [kube, played] = await together(keep(startKube({ users })), playStacks(dir, writeTargets));
    await kube.install(WORKSPACE_CRD);
    await played.copyTo(kube);
    const kubeconfig = await kube.writeKubeconfig({ token: await grantAccess(kube) });

    const [port, controlPort] = [await freePort(), await freePort()];
    const env = { SESSION: randomUUID(), OIDC: randomUUID(), GITHUB: CLIENT.clientSecret };
    const account = { email: "owner@example.com", name: "Owner", groups: ["owners"] };
    const client = { id: "app", secret: env.OIDC, redirectUri: `http://127.0.0.1:${port}/api/auth/callback/oidc` };
    const oidc = await keep(startOidc({ accounts: [account], client, issuesRefreshTokens: true }));
    const github = await keep(startGitHub());

    const { config: guard } = await setUpGuard(dir, [CLUSTER]);
    const configWith = async (provider: object, namespaces: string[]) => ({
      guard: { ...guard, listen: { ...guard.listen, port: await freePort() }, sealKey: { env: "SESSION" } },
      // No controller runs here to call the guard.
      approvals: { unguarded: "allow" },
      rules: [{ name: "canary-rule", match: { namespaces: [OWNERS] }, groups: ["owners"] }],
      auth: { sessionSecret: { env: "SESSION" }, recheckSeconds: 1, tokenCluster: CLUSTER, ...provider },
      clusters: [{ name: CLUSTER, kubeconfig, namespaces, groupsPrefix: "sso:" }],
      repositories: [
        { forge: "git", url: played.repositories.manifests, aliases: [addresses.manifests] },
        { forge: "git", url: played.repositories.code, aliases: [addresses.code] },
      ],
    });
    const byOidc = { oidc: { issuer: oidc.url, clientId: client.id, clientSecret: { env: "OIDC" } } };
    const { clientId } = CLIENT;
    const byGitHub = {
      github: { url: github.url, clientId, clientSecret: { env: "GITHUB" }, organizations: ["acme"] },
    };
    const [server, control] = await together(
      keep(startCountersign({ port, env, config: await configWith(byOidc, [OUTSIDERS, BYSTANDERS, OWNERS]) })),
      keep(startCountersign({ port: controlPort, env, config: await configWith(byGitHub, [OUTSIDERS, BYSTANDERS]) })),
    );
    /** A third, with the default that stacks must be guarded, so that its set-up guards them. The caller stops it. */
    async function startGuarding() {
      const { volumes, volumeMounts } = mountEntries(mountFor(guard.url, "countersign-guard-client"), []);
      const controller = deployment({ container: { volumeMounts: [volumeMounts] }, volumes: [volumes] });
      await kube.admin.apply(controller);
      const config = { ...(await configWith(byOidc, [OUTSIDERS, BYSTANDERS, OWNERS])), approvals: {} };
      const guarding = await keep(startCountersign({ port: await freePort(), env, config }));
      return { url: guarding.url, stop: () => guarding.stop().then(() => kube.admin.delete(controller)) };
    }
    const tokenOf = (holder: Holder): string => kube.tokenOf(nameOf(holder));
    return { kube, repositories: played.repositories, server, control, account, github, tokenOf, startGuarding, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

export type World = Awaited<ReturnType<typeof startWorld>>;
