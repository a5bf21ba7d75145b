import { addFile } from "@/lib/git/testing/origin";
import { openForge, type ForgeTiming } from "../open";
import type { Branches, Forge, PullRequestText } from "../types";
import type { Project } from "./project";

export interface Scene {
  forge: Forge;
  head: string;
  request: Branches & PullRequestText;
}

/** A pushed approval that has no pull request yet. The `#` and `+` must survive URLs. */
export async function pushApproval(
  { config, repository }: Project,
  timing: ForgeTiming = { settleMs: 0 },
): Promise<Scene> {
  const request = { branch: "countersign/ü+#1", base: "main", title: "Approve vault", body: "One change" };
  const head = await addFile(repository, "main", "approved.yaml");
  await repository.push(head, request.branch, null);
  return { forge: openForge(config, repository, timing), head, request };
}

export async function openApproval(project: Project, timing?: ForgeTiming): Promise<Scene & { number: number | null }> {
  const scene = await pushApproval(project, timing);
  return { ...scene, number: (await scene.forge.open(scene.request)).number };
}
