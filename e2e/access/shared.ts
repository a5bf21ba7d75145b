import { stringify } from "yaml";
import { addCommits, type Files, movedTo, readFiles } from "@/demo/git";
import { codePath, type StackDefinition } from "@/demo/platform/definition";
import type { Platform } from "@/demo/platform/platform";
import { codeOf, stack } from "@/lib/approval/testing/stacks";
import { CLUSTER, OUTSIDERS, OWNERS } from "./stacks";

// One kustomization for both teams. Each of the outsiders' stacks in it has a twin of the owners' right beside it.

/** `till` is in one file with its twin, `shelf` shares a patch and a source, and `depot` waits for it. */
export const SHARING = ["till", "shelf", "depot"];
export const SHARED_FOLDER = `clusters/${CLUSTER}/shared`;

const twinOf = (name: string): string => `canary-${name}`;

export const SHARING_STACKS: StackDefinition[] = SHARING.flatMap((name) => {
  const common = { cluster: CLUSTER, applied: codeOf(0), changes: stack(name).changes!.slice(0, 1) };
  const more: Partial<StackDefinition> = {
    ...common,
    labels: { shape: name },
    source: name === "shelf" ? "shared" : "own",
  };
  const waits = name === "depot" ? { spec: { dependsOn: [{ namespace: OUTSIDERS, name: "till" }] } } : {};
  return [
    stack(name, { ...more, ...waits, namespace: OUTSIDERS }),
    stack(twinOf(name), { ...more, ...waits, namespace: OWNERS }),
  ];
});

export function commitAs(team: string, repository: string, message: string, files: Files): Promise<void> {
  const author = { name: team, email: `${team}@example.com` };
  return addCommits(repository, [{ branch: "main", message, author, date: new Date(), files }]);
}

function kustomization(ownersValue: string, outsidersValue: string): string {
  const setting = (target: object, ...fields: [string, unknown][]) => ({
    target: { kind: "Terraform", ...target },
    patch: stringify(fields.map(([field, value]) => ({ op: "add", path: `/spec/${field}`, value }))),
  });
  return stringify({
    apiVersion: "kustomize.config.k8s.io/v1beta1",
    kind: "Kustomization",
    resources: ["till.yaml", "shelf.yaml", `${twinOf("shelf")}.yaml`, "depot.yaml"],
    patches: [
      setting({ name: twinOf("till") }, ["approvePlan", ""], ["vars", [{ name: "canary", value: ownersValue }]]),
      setting({ name: "till" }, ["vars", [{ name: "size", value: outsidersValue }]], ["approvePlan", ""]),
      setting({ name: twinOf("depot") }, ["workspace", "canary"]),
      setting({ labelSelector: "shape=shelf" }, ["approvePlan", ""], ["suspend", false]),
    ],
  });
}

/** Moves those stacks into the kustomization, where each team then makes a commit, and both make one together. */
export async function share({ repositories: { manifests }, clusters }: Platform): Promise<void> {
  const files = await readFiles(manifests, "main");
  const [root, path] = [`clusters/${CLUSTER}`, `${SHARED_FOLDER}/kustomization.yaml`];
  const own = (name: string): string => files[`${root}/${OUTSIDERS}/${name}.yaml`]!;
  const twin = (name: string): string => files[`${root}/${OWNERS}/${twinOf(name)}.yaml`]!;
  const moved = new RegExp(`^.*[/-](${SHARING.join("|")})\\.yaml\\n`, "gm");
  await commitAs("platform", manifests, "Share a kustomization", {
    [`${root}/kustomization.yaml`]: `${files[`${root}/kustomization.yaml`]!.replace(moved, "")}  - shared\n`,
    [path]: kustomization("canary-1", "small"),
    ...movedTo(SHARED_FOLDER, {
      "till.yaml": `${twin("till")}# canary\n---\n${own("till")}`,
      "shelf.yaml": own("shelf"),
      [`${twinOf("shelf")}.yaml`]: twin("shelf"),
      "depot.yaml": `${own("depot")}---\n# canary\n${twin("depot")}`,
    }),
  });
  await commitAs(OWNERS, manifests, "Feed the canary", { [path]: kustomization("canary-2", "small") });
  await commitAs(OUTSIDERS, manifests, "Grow the till", { [path]: kustomization("canary-2", "large") });
  const code = SHARING_STACKS.map((one) =>
    movedTo(codePath(one), { "main.tf": `${codeOf(1)["main.tf"]}# ${one.name}\n` }),
  );
  await commitAs(
    "platform",
    manifests,
    "Change both teams",
    Object.assign({ [path]: kustomization("canary-3", "huge") }, ...code),
  );
  await clusters[0]!.controllers.settle();
}
