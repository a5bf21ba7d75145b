import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import type { Pod, PodSpec, Probe } from "./chart";
import { confine } from "./confinement";
import { BUILT_COMMAND, type Countersign, supervise } from "./countersign";
import { productFlags } from "./environment";
import type { Kube } from "./kube";
import { answers, makeFolder } from "./processes";

export interface RunningPod extends Countersign {
  /** Its service account's. */
  token: string;
  /** False where this machine can't give it the pod's own paths, user and read-only root. */
  isConfined: boolean;
}

type Files = Record<string, string | Buffer>;

/**
 * Plays the kubelet for a pod of the chart: fills its volumes from the API server, and runs the built product with its
 * arguments and environment until its probes pass.
 */
export async function runPod(kube: Kube, pod: Pod): Promise<RunningPod> {
  const { containers, volumes, securityContext } = pod.spec;
  const [{ args, env = [], ports, volumeMounts, startupProbe, livenessProbe, readinessProbe }] = containers;
  const root = await makeFolder("pod");
  const token = await boundToken(kube, pod);
  for (const { name, mountPath } of volumeMounts) {
    await mkdir(join(root, mountPath), { recursive: true });
    const files = await filesOf(
      kube,
      pod,
      volumes.find((volume) => volume.name === name)!,
      token,
    );
    for (const [file, content] of Object.entries(files)) await writeFile(join(root, mountPath, file), content);
  }

  const writable = volumeMounts.filter(({ readOnly }) => !readOnly).map(({ mountPath }) => mountPath);
  const prefix = await confine({ root, writable, user: securityContext.runAsUser, group: securityContext.runAsGroup });
  const ownArgs = prefix ? args : await relocate(args, root, await kube.writeKubeconfig({ token }));
  const [command, ...rest] = [...(prefix ?? []), process.execPath, ...productFlags(), BUILT_COMMAND, ...ownArgs];

  const api = new URL(kube.url);
  const originOf = (port: string): string =>
    `http://127.0.0.1:${ports.find(({ name }) => name === port)?.containerPort}`;
  const passes = ({ httpGet }: Probe): Promise<boolean> => answers(originOf(httpGet.port) + httpGet.path);
  const server = await supervise(root, {
    command: command!,
    args: rest,
    env: {
      ...Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined])),
      PATH: process.env.PATH,
      KUBERNETES_SERVICE_HOST: api.hostname,
      KUBERNETES_SERVICE_PORT: api.port,
      ...Object.fromEntries(env.map(({ name, value }) => [name, value])),
    },
    ready: async () => (await passes(startupProbe)) && (await passes(livenessProbe)) && passes(readinessProbe),
  });
  return {
    ...server,
    url: originOf("web"),
    dataDir: join(root, "data"),
    // SIGTERM would wait out the chart's shutdown delay.
    stop: () => server.stop("SIGKILL"),
    token,
    isConfined: prefix !== null,
  };
}

async function boundToken(kube: Kube, { metadata, spec }: Pod): Promise<string> {
  const path = `/api/v1/namespaces/${metadata.namespace}/serviceaccounts/${spec.serviceAccountName}/token`;
  const request = { spec: { boundObjectRef: { apiVersion: "v1", kind: "Pod", name: metadata.name } } };
  return (await kube.admin.call<{ status: { token: string } }>("POST", path, request)).status.token;
}

async function filesOf(kube: Kube, pod: Pod, volume: PodSpec["volumes"][number], token: string): Promise<Files> {
  const dataAt = async (path: string): Promise<Record<string, string>> =>
    (await kube.admin.call("GET", `/api/v1/namespaces/${pod.metadata.namespace}/${path}`)).data as Record<
      string,
      string
    >;
  // The API server adds this one, if the pod asks for its account's token.
  if (volume.projected) return { token, "ca.crt": kube.ca, namespace: pod.metadata.namespace ?? "" };
  if (volume.configMap) return dataAt(`configmaps/${volume.configMap.name}`);
  if (!volume.secret) return {};
  const data = await dataAt(`secrets/${volume.secret.secretName}`);
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, Buffer.from(value, "base64")]));
}

/** Moves the configuration's paths under `root`, and hands the account's token over in a kubeconfig. */
async function relocate(args: string[], root: string, kubeconfig: string): Promise<string[]> {
  const moved = (text: string): string => (text.startsWith("/") ? join(root, text) : text);
  const file = moved(args[args.indexOf("--config") + 1]!);
  const config = parse(await readFile(file, "utf8"), (_, value) => (typeof value === "string" ? moved(value) : value));
  config.clusters[0].kubeconfig = kubeconfig;
  await writeFile(file, stringify(config));
  return args.map(moved);
}
