import { z } from "zod";
import { type PathSchema, text, uniqueNames, webUrl } from "./parts";

export function clustersSchema(path: PathSchema) {
  const cluster = z.strictObject({
    name: z
      .string()
      .regex(/^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$/, "use letters, digits, '.', '_' and '-'")
      .describe("Part of URLs, plan ids and markers. Renaming a cluster cuts it off from its archived plans."),
    kubeconfig: path.optional().describe("A kubeconfig file. Leave it out for the cluster that Countersign runs in."),
    context: text.optional().describe("The kubeconfig's context. By default its current one."),
    namespaces: z.array(text).min(1).optional().describe("Where to watch stacks. By default in all namespaces."),
    usernamePrefix: z.string().default("").describe("As the API server's --oidc-username-prefix: `-` is no prefix."),
    groupsPrefix: z.string().default("").describe("As the API server's --oidc-groups-prefix."),
    readSecrets: z.boolean().default(false).describe("Also read JSON plans. This needs `get` and `list` on Secrets."),
    planVolume: path.optional().describe("Where the volume is mounted on which a fork of the controller keeps plans."),
    hcpUrl: webUrl.optional().describe("Where the runs of HashiCorp's operator are shown, if not at app.terraform.io."),
  });
  return z.array(cluster).min(1).superRefine(uniqueNames).describe("The clusters whose stacks are shown.");
}
