import { approverNames } from "@/lib/rules/approval";
import { stackKey } from "@/lib/stack/ref";
import { CAUSES } from "@/lib/stack/unapproved";
import { quoted, section, table } from "./output";
import { planText } from "./plan-text";
import type { Review } from "./review";

export type Approval = NonNullable<Review["status"]["approval"]>;

const GUARD: Record<string, string> = {
  guarded: "on: an approval lets only its own plan be applied",
  unguarded: "off: the controller plans again before it applies, and may apply other changes",
  elsewhere: "another Countersign guards this stack",
  broken: "set up wrongly: see the stack's page",
};

function headingOf({ stack, id, name, revision, digest, url, status, stackDetail }: Review): string[] {
  return table([
    ["Stack", stackKey(stack)],
    ["Plan", `${id} (${name})`],
    ["Revision", revision ?? "unknown"],
    ["Planned", status.plannedAt],
    ["Digest", digest],
    ...(stackDetail ? [["Guard", GUARD[stackDetail.guard] ?? stackDetail.guard]] : []),
    ["Link", url],
  ]);
}

function warningsOf({ stackDetail, status, flagged, preview }: Review): string[] {
  const { approvedPlanId } = status;
  return [
    stackDetail?.live === false && "Its cluster can't be reached, so this is what was last known.",
    approvedPlanId !== null && `It was applied under the approval of other changes: plan ${approvedPlanId}.`,
    Boolean(stackDetail?.unapprovedApplies) &&
      "Nobody approved an apply of this stack, and nobody has acknowledged it.",
    ...(stackDetail?.warnings ?? []).map(({ title, detail }) => `${title}: ${detail}`),
    ...flagged.map(({ flag }) => flag),
    ...(preview?.warnings ?? []),
  ].flatMap((warning) => (warning ? `  ${warning}` : []));
}

function discussionOf({ discussion: { threads, leftBehind } }: Review): string[] {
  const lines = threads.flatMap(({ address, resolved, comments }) => [
    `  On ${address ?? "the plan"}${resolved ? `, resolved by ${resolved.by.name}` : ""}`,
    ...comments.flatMap(({ by, at, text }) => [
      `    ${by.name}, ${at}${text === null ? ": removed" : ""}`,
      ...quoted(text),
    ]),
  ]);
  const earlier = leftBehind?.plans ?? [];
  return [...lines, ...earlier.map(({ planId, count }) => `  Open threads of the earlier plan ${planId}: ${count}`)];
}

function rulesOf({ rules: { requirements, votes, policies, automatic } }: Review): string[] {
  return [
    ...requirements.map(({ state, source, text }) => `${state}: ${text} (${source})`),
    ...votes.map(({ by, objections }) => [`vote: ${by.name}`, ...objections].join("; ")),
    ...policies.flatMap(({ policy, findings, failure }) => [
      ...findings.map(({ level, message }) => `${level}: ${message} (${policy})`),
      ...(failure ? [`not run: ${failure.why} (${policy})`] : []),
    ]),
    ...(automatic ? [automatic] : []),
  ].map((line) => `  ${line}`);
}

export function approvalLines(approval: Approval): string[] {
  const { id, state, comment, detail, consent, change, withdrawn, release } = approval;
  const override = consent?.override;
  const isOther = approval.appliedPlanId !== null && approval.appliedPlanId !== approval.planId;
  return [
    `Approval ${id} by ${approverNames(approval)}: ${state}${withdrawn ? ", withdrawn" : ""}.${detail ? ` ${detail}` : ""}`,
    ...(approval.unapproved ? [`  Its apply does not count as approved. ${CAUSES[approval.unapproved]}`] : []),
    ...(isOther ? [`  What was applied is plan ${approval.appliedPlanId}.`] : []),
    ...quoted(comment, "  "),
    ...(override ? [`  ${override.by.name} overrode the rules:`, ...quoted(override.reason, "  ")] : []),
    `  The ${change.noun} (${change.state}): ${change.url ?? change.branch}`,
    ...(change.note ? [`  ${change.note}`] : []),
    ...(release.state === "none" ? [] : [`  Release: ${release.state}. ${release.note ?? ""}`.trimEnd()]),
  ];
}

function effectOf({ delivery, noun, base, repository }: NonNullable<Review["preview"]>): string {
  if (delivery === "direct") return `An approval commits straight to ${base} of ${repository}, with no further review.`;
  const merges = delivery === "auto-merge" ? ", which is merged by itself once its checks pass" : "";
  return `An approval makes a ${noun} for ${base} of ${repository}${merges}.`;
}

function standingOf({ status: { standing, approval, rejection, mayApprove }, preview, obstacle }: Review): string[] {
  return [
    "",
    `State (${standing.state}): ${standing.detail}`,
    ...(standing.newerPlanId ? [`The stack's newer plan is ${standing.newerPlanId}.`] : []),
    ...(rejection ? [`Rejected by ${rejection.by.name}, ${rejection.at}:`, ...quoted(rejection.reason, "  ")] : []),
    ...(approval ? approvalLines(approval) : []),
    ...(obstacle ? [`It can't be approved now: ${obstacle.detail}`, ...quoted(obstacle.snippet?.lines, "  ")] : []),
    ...(preview ? [effectOf(preview)] : []),
    ...(preview && !mayApprove ? ["You may not approve it."] : []),
  ];
}

export function reviewText(review: Review): string[] {
  const { body, verdict } = planText(review);
  return [
    headingOf(review),
    body,
    section("Discussion:", discussionOf(review)),
    verdict,
    section("Warnings:", warningsOf(review)),
    section("Rules:", rulesOf(review)),
    standingOf(review),
  ].flat();
}
