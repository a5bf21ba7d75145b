import { z } from "zod";
import type { Branches, Comment, Forge, MergeResult, PullDetails, PullRequestText } from "./types";

export const STATUS_CONTEXT = "countersign";

/** It ends up in a link on our pages. */
export const pageUrl = z.url({ protocol: /^https?$/ });

/** Hosts write times in different zones, and ours are compared as text. */
export const instant = z.iso.datetime({ offset: true }).transform((time) => new Date(time).toISOString());

export interface HostedComment extends Comment {
  author: string | undefined;
  /** The id of the GitHub App that wrote it. */
  app?: number | undefined;
}

export interface Check {
  name: string;
  state: "passed" | "pending" | "failed";
}

/** A base branch's merge queue or merge train, as one pull request meets it. */
export interface Queue {
  name: string;
  /** Null unless it is in there. `commit` is what the queue tests, where that needs our status. */
  place: { position: number; commit?: string | undefined } | null;
  /** These give the host's reason if it refuses, and else null. */
  join: () => Promise<string | null>;
  leave: () => Promise<string | null>;
}

type PassedOn = "name" | "noun" | "maxBodyLength" | "isPublic" | "commitUrl";

/** What differs between hosts. `Pull` carries whatever else the host needs to know for a merge. */
export interface Host<Pull extends PullDetails> extends Pick<Forge, PassedOn | "setStatus" | "pullsSince"> {
  /** Keeps the host from running commands that it finds in a body or a comment. */
  disarm?(markdown: string): string;
  /** At least those of these branches, newest first. */
  candidates(branches: Branches): Promise<PullDetails[]>;
  get(number: number): Promise<Pull>;
  create(request: Branches & PullRequestText): Promise<PullDetails>;
  edit(number: number, text: PullRequestText): Promise<void>;
  close(number: number): Promise<void>;
  comments(number: number): Promise<HostedComment[]>;
  isOurs(comment: HostedComment): Promise<boolean>;
  comment(number: number, body: string): Promise<void>;
  editComment(number: number, id: number, body: string): Promise<void>;
  statuses(commit: string): Promise<Check[]>;
  checks(pull: Pull): Promise<Check[]>;
  askReviewersOf(number: number, earlier: number): Promise<string[]>;
  /** What rules out both a merge and a place in a queue, as far as the pull request itself tells. */
  obstacle?(pull: Pull): MergeResult | undefined;
  /** Null if the base has none. */
  queueOf?(pull: Pull, mayLackCi: boolean): Promise<Queue | null>;
  mergeGroups?(): Promise<string[]>;
  /** `title` is for the commit that the merge makes, in place of the host's own words. */
  merge(pull: Pull, title: string | undefined): Promise<MergeResult>;
}

/** Of the runs that have the same key, the one with the highest id. */
export function newestBy<Run extends { id: number }>(runs: Run[], keyOf: (run: Run) => unknown[]): Run[] {
  const oldestFirst = runs.toSorted((a, b) => a.id - b.id);
  return [...new Map(oldestFirst.map((run) => [JSON.stringify(keyOf(run)), run])).values()];
}

/** A state that we don't know counts as pending, so that it never lets a merge through. */
export function checkOf(name: string, state: string | null): Check {
  if (/^(success|skipped|neutral)$/.test(state ?? "")) return { name, state: "passed" };
  const failed = /^(fail(ure|ed)|error|warning|cancell?ed|timed_out|startup_failure|stale)$/.test(state ?? "");
  return { name, state: failed ? "failed" : "pending" };
}

export function waiting(why: string, outdated: boolean = false): MergeResult {
  return outdated ? { state: "waiting", why, outdated } : { state: "waiting", why };
}
