import { z } from "zod";
import { guardSchema } from "./guard";
import { authSchema } from "./auth";
import { notificationsSchema } from "./notifications";
import { checkRules, rulesShape } from "./rules";
import { runnerLogsSchema } from "./runner-logs";

const webUrl = z.url({ protocol: /^https?$/ });
const text = z.string().min(1);

const tuning = z.object({
  runnerLogs: runnerLogsSchema,
  git: z
    .strictObject({
      committer: z
        .strictObject({ name: text.default("Countersign"), email: text.default("countersign@noreply.invalid") })
        .prefault({}),
      pollSeconds: z.number().min(0.2).default(15),
    })
    .prefault({}),
  approvals: z
    .strictObject({
      /** How long the controller may sit idle on an approval before it counts as stalled. */
      stallSeconds: z.number().positive().default(120),
    })
    .prefault({}),
  plans: z
    .strictObject({
      /** `type.attribute` pairs to mask although the provider doesn't mark them, besides the built-in ones. */
      maskAttributes: z.array(z.string().regex(/^[^.\s]+\.\S+$/, "write it as type.attribute")).default([]),
    })
    .prefault({}),
  shutdown: z
    .strictObject({
      delaySeconds: z.number().min(0).max(600).default(0),
      graceSeconds: z.number().min(0).max(3600).default(20),
    })
    .prefault({}),
});

const repositoryPolicy = z.object({
  /** Other addresses under which a cluster knows this repository. */
  aliases: z.array(text).default([]),
  delivery: z.enum(["pull-request", "auto-merge", "direct"]).default("pull-request"),
  releaseDelivery: z.enum(["pull-request", "auto-merge", "direct"]).optional(),
  /** Before we merge, checks must have been green this long: a check can register late. */
  checksSettleSeconds: z.number().min(0).default(60),
  holds: z.boolean().default(true),
  publishPlanDetails: z.boolean().default(false),
});

export const DEFAULTS: z.output<typeof tuning> = tuning.parse({});
export const REPOSITORY_DEFAULTS: z.output<typeof repositoryPolicy> = repositoryPolicy.parse({});

export interface SecretSource {
  env?: string;
  file?: string;
}

/** The schema takes its readers as arguments, so that it yields settings with secrets read and paths made absolute. */
export interface Readers {
  secret(source: SecretSource): string;
  path(relative: string): string;
}

export function configSchema(readers: Readers) {
  const path = text.transform((relative) => readers.path(relative));
  const secret = z
    .union([z.strictObject({ env: text }), z.strictObject({ file: text })], {
      error: "give a secret as { env: NAME } or { file: PATH }, never in the file itself",
    })
    .transform((source, context) => {
      try {
        return readers.secret(source);
      } catch (error) {
        context.addIssue({ code: "custom", message: (error as Error).message });
        return z.NEVER;
      }
    });

  const cluster = z.strictObject({
    name: z.string().regex(/^[a-z0-9]([a-z0-9._-]*[a-z0-9])?$/i, "use letters, digits, '.', '_' and '-'"),
    /** Absent for the cluster that Countersign runs in. */
    kubeconfig: path.optional(),
    context: text.optional(),
    /** Absent for all of them. */
    namespaces: z.array(text).min(1).optional(),
    usernamePrefix: z.string().default(""),
    groupsPrefix: z.string().default(""),
    readSecrets: z.boolean().default(false),
    /** Where the volume that holds plans is mounted here. */
    planVolume: path.optional(),
    /** Where the runs of HashiCorp's operator are shown, for Terraform Enterprise or another region. */
    hcpUrl: webUrl.optional(),
  });

  const repository = z
    .strictObject({
      url: text,
      forge: z.enum(["github", "gitlab", "gitea", "forgejo", "git"]),
      apiUrl: webUrl.optional(),
      username: text.optional(),
      token: secret.optional(),
      app: z.strictObject({ id: z.number().int(), installationId: z.number().int(), privateKey: secret }).optional(),
      ssh: z.strictObject({ privateKey: secret, knownHosts: path }).optional(),
      /** An SSH private key that signs our commits. */
      signingKey: secret.optional(),
      ...repositoryPolicy.shape,
      /** For plain Git: the page on which a pushed branch is merged. `{branch}` and `{base}` are filled in. */
      reviewUrl: text.optional(),
    })
    .refine((entry) => entry.forge === "git" || entry.token !== undefined || entry.app !== undefined, {
      path: ["token"],
      message: "pull requests need a token; use `forge: git` to push branches without one",
    })
    .refine((entry) => entry.app === undefined || entry.forge === "github", {
      path: ["app"],
      message: "only GitHub has Apps; use a token",
    })
    .refine((entry) => !/^https?:\/\/[^/]*@/i.test(entry.url), {
      path: ["url"],
      message: "take the credential out of the URL, and give it as `token`",
    })
    .refine((entry) => entry.forge !== "git" || ![entry.delivery, entry.releaseDelivery].includes("auto-merge"), {
      path: ["delivery"],
      message: "plain Git has no checks to wait for; use `pull-request` or `direct`",
    });

  return z
    .strictObject({
      /** The address at which people open Countersign. */
      url: webUrl.refine((url) => URL.parse(url)?.pathname === "/", "give an origin, with no path"),
      listen: z
        .strictObject({ host: text.default("0.0.0.0"), port: z.number().int().min(0).max(65535).default(3000) })
        .prefault({}),
      dataDir: path.optional(),
      /** A line shown on top of every page. */
      notice: text.optional(),
      logLevel: z.enum(["debug", "info", "warn", "error"]).default("info"),
      auth: authSchema(secret),
      clusters: z.array(cluster).min(1),
      repositories: z.array(repository).default([]),
      notifications: notificationsSchema(secret),
      ...rulesShape(readers.path),
      guard: guardSchema(secret, path).optional(),
      ...tuning.shape,
    })
    .superRefine((config, context) => {
      const { clusters, auth } = config;
      checkRules(config, context);
      const names = clusters.map((entry) => entry.name);
      names.forEach((name, index) => {
        if (names.indexOf(name) !== index) {
          context.addIssue({ code: "custom", path: ["clusters", index, "name"], message: `"${name}" is used twice` });
        }
      });
      if (auth.tokenCluster !== undefined && !names.includes(auth.tokenCluster)) {
        const message = `name one of the clusters: ${names.join(", ")}`;
        context.addIssue({ code: "custom", path: ["auth", "tokenCluster"], message });
      }
    });
}

export type Config = z.output<ReturnType<typeof configSchema>>;
export type ClusterConfig = Config["clusters"][number];
export type RepositoryConfig = Config["repositories"][number];
