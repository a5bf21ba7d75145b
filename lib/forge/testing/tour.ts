import { expect } from "vitest";
import type { RepositoryConfig } from "@/lib/config/schema";
import { addFile, openMirror, repositoryConfig } from "@/lib/git/testing/origin";
import { hostCommitter, openForge } from "../open";
import { APP, installApp } from "./app";
import { GitHubStandIn } from "./github";
import { approvalOn } from "./scene";
import type { Exchange, StandIn } from "./stand-in";

/** Makes each kind of call to a stand-in, so that a test can hold them against the host's description. */
async function tour(standIn: StandIn) {
  const { host, project, head, request, number } = await approvalOn(standIn);
  const fresh = () => openForge({ ...project.config, commitPrefix: "chore: " }, project.repository);
  const forge = fresh();
  const status = { state: "success", description: "Approved", url: "https://example.com/1", headOf: 1 } as const;
  await forge.isPublic();
  await forge.update(number, request);
  await forge.fillStatus(head, status);
  await forge.saveComment(1, undefined, "Ours");
  await forge.saveComment(1, (await forge.ownComment(1, "Ours"))?.id, "Ours, edited");
  await forge.pullsSince(new Date(0).toISOString());

  host.hasQueue = true;
  await forge.mergeIfGreen(number, head);
  expect(await fresh().mergeIfGreen(number, head)).toMatchObject({ why: expect.stringContaining("number 1") });
  await forge.mergeGroups();
  await forge.leaveQueue(number);
  host.hasQueue = false;
  expect(await forge.mergeIfGreen(number, head)).toEqual({ state: "merged" });
  await forge.find(request);
  await forge.close(host.add({ ...request, branch: "main" }).number, "Superseded.");
  return project;
}

export async function tourOfGitHub(more: (config: RepositoryConfig) => Promise<unknown>): Promise<Exchange[]> {
  const host = new GitHubStandIn();
  const app = { slug: "github-actions" };
  host.checkRuns = [{ id: 1, name: "tests", conclusion: "success", app, check_suite: { id: 2 } }];
  host.checkSuites = [1, 2].map((id) => ({ id, app, conclusion: id === 1 ? "cancelled" : "success" }));
  host.workflowRuns = [1, 2].map((id) => ({ id, check_suite_id: id, workflow_id: 9, event: "push", conclusion: null }));
  host.rules = [{ type: "required_linear_history", ruleset_id: 1 }];
  host.classic = {
    required_status_checks: { strict: true, contexts: ["tests"] },
    required_pull_request_reviews: { required_approving_review_count: 1, require_code_owner_reviews: true },
    restrictions: { users: [{ id: 7, login: "countersign" }], teams: [], apps: [{ id: 12, slug: "countersign" }] },
    ...{ lock_branch: { enabled: false }, required_signatures: { enabled: true } },
  };
  const { config } = await tour(host);
  await more(config);

  installApp(host);
  const onHost = hostCommitter({ ...config, app: APP });
  await addFile(openMirror(repositoryConfig({ url: host.origin.bare }), { onHost }), "main", "signed.yaml");
  return host.exchanges;
}
