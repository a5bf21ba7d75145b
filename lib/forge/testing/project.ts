import type { RepositoryConfig } from "@/lib/config/schema";
import type { Repository } from "@/lib/git/types";

export type MergeStyle = "merge" | "squash" | "rebase";
export type CheckState = "pending" | "success" | "failure";

/** A repository on some host, and what its maintainer can do there behind Countersign's back. */
export interface Project {
  config: RepositoryConfig;
  repository: Repository;
  /** Commits to main, and gives the commit's id. */
  advance(): Promise<string>;
  merge(pull: { number: number | null; branch: string }, style: MergeStyle): Promise<void>;
}

export interface HostedProject extends Project {
  /** The pull requests as people see them, oldest first. */
  pulls(): Promise<{ title: string; body: string; comments: string[] }[]>;
  report(commit: string, name: string, state: CheckState): Promise<void>;
  statusOf(commit: string, name: string): Promise<string | undefined>;
  openFromFork(branch: string): Promise<void>;
  allowOnlySquash(): Promise<void>;
  requireReview(): Promise<void>;
  makePublic(): Promise<void>;
}
