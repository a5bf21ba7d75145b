import { z } from "zod";
import { repositoryKey } from "@/lib/manifest/repo-url";
import { delivery, faultsInto, holdsCredential, type PathSchema, type SecretSchema, text, webUrl } from "./parts";

export const repositoryPolicy = z.object({
  aliases: z.array(text).default([]).describe("Other addresses under which a cluster knows this repository."),
  delivery: delivery
    .optional()
    .describe(
      "How a change reaches its branch: people merge it, Countersign merges it, or it is committed there. By default people do, but Countersign merges onto the approvals branch.",
    ),
  releaseDelivery: delivery.optional().describe("The same for the commits that lift a hold after an approval's end."),
  checksSettleSeconds: z
    .number()
    .min(0)
    .default(60)
    .describe("How long checks must have been green before Countersign merges, since a check can register late."),
  holds: z.boolean().default(true).describe("Whether an approval pins the stack's source to the planned commit."),
  reportOnPullRequests: z
    .boolean()
    .default(true)
    .describe("Keep a comment and a commit status on each pull request that reaches a stack."),
  publishPlanDetails: z
    .boolean()
    .default(false)
    .describe("Put counts, addresses and errors into the pull requests of a public repository too."),
});

function listedOnce(entries: { url: string; aliases: string[] }[], context: z.RefinementCtx): void {
  const owners = new Map<string, number>();
  entries.forEach(({ url, aliases }, index) =>
    [url, ...aliases].forEach((address, at) => {
      const owner = owners.get(repositoryKey(address)) ?? index;
      owners.set(repositoryKey(address), owner);
      if (owner === index) return;
      const path = at === 0 ? [index, "url"] : [index, "aliases", at - 1];
      faultsInto(context)(path, `repositories.${owner} is the same repository: list it once`);
    }),
  );
}

export function repositoriesSchema(secret: SecretSchema, path: PathSchema) {
  const repository = z
    .strictObject({
      url: text.describe("The address to fetch and push: HTTPS, SSH, or a path. It holds no credential."),
      forge: z
        .enum(["github", "gitlab", "gitea", "forgejo", "git"])
        .describe("The kind of host. `git` pushes branches and calls no API."),
      apiUrl: webUrl.optional().describe("The API's address, where it is not at the usual place on the host of `url`."),
      username: text.optional().describe("The user name that goes with the token, for hosts that want one."),
      token: secret.optional().describe("A secret: the token for the API, and for Git over HTTPS."),
      app: z
        .strictObject({
          id: z.number().int().describe("The App's id."),
          installationId: z.number().int().describe("The id of the App's installation on the repository's owner."),
          privateKey: secret.describe("A secret: the App's private key, in PEM."),
        })
        .optional()
        .describe("A GitHub App, in place of a token."),
      ssh: z
        .strictObject({
          privateKey: secret.describe("A secret: an SSH private key with no passphrase."),
          knownHosts: path.describe("A known hosts file with the host's keys."),
        })
        .optional()
        .describe("Credentials for an SSH `url`."),
      signingKey: secret.optional().describe("A secret: an SSH private key that signs Countersign's commits."),
      ...repositoryPolicy.shape,
      bypassProtection: z
        .boolean()
        .optional()
        .describe("On GitHub, try a merge that a rule blocks, for an account that may bypass it. Never past a queue."),
      branchPrefix: z
        .string()
        .regex(
          /^(\w[\w-]*\/)+$/,
          "give folders of letters, digits, `-` and `_`, each with a `/` after it, as in `chore/`",
        )
        .optional()
        .describe("What the branches of Countersign's pull requests begin with. By default `countersign/`."),
      commitPrefix: z
        .string()
        .regex(/^\S.{0,59}$/, "give one line of up to 60 characters that begins with no space, as in `chore: `")
        .optional()
        .describe("What the messages of Countersign's commits, and its pull requests' titles, begin with."),
      reviewUrl: text
        .optional()
        .describe("With `forge: git`, the page on which a branch is merged. `{branch}` and `{base}` are filled in."),
    })
    .refine((entry) => entry.forge === "git" || entry.token !== undefined || entry.app !== undefined, {
      path: ["token"],
      message: "pull requests need a token; use `forge: git` to push branches without one",
    })
    .refine((entry) => entry.app === undefined || entry.forge === "github", {
      path: ["app"],
      message: "only GitHub has Apps; use a token",
    })
    .refine((entry) => !entry.bypassProtection || entry.forge === "github", {
      path: ["bypassProtection"],
      message: "only GitHub needs this; elsewhere, exempt the account in the branch's protection",
    })
    .refine((entry) => !/^https?:\/\/[^/]*@/i.test(entry.url) && !holdsCredential(entry.url), {
      path: ["url"],
      message: "take the credential out of the URL, and give it as `token`",
    })
    .refine((entry) => entry.forge !== "git" || ![entry.delivery, entry.releaseDelivery].includes("auto-merge"), {
      path: ["delivery"],
      message: "plain Git has no checks to wait for; use `pull-request` or `direct`",
    });
  return z
    .array(repository)
    .superRefine(listedOnce)
    .default([])
    .describe("The allow-list: Countersign reads and changes no other repository.");
}
