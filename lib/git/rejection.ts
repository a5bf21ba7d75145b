/** A fault of the host's own. Hooks decline with these too, when they can't reach their service or run out of time. */
const FAULT = new RegExp(
  [
    "internal server error",
    "internal API (unreachable|error|is not)",
    "(service|temporarily|currently) unavailable",
    "is not responding",
    "timed out",
    "(due to|exceeded \\w+) timeout",
    "try again (later|in )",
    "(undergoing|down for|scheduled) maintenance",
    "read-only GitLab instance",
    // We leave the queue before we push, but someone may have added the pull request since.
    "queued for merging",
  ].join("|"),
  "i",
);

const RULE =
  /declined|den(y|ied)|protected|prohibited|forbidden|refusing|permi(ssion|tted)|not allowed|non-fast-forward|checked out|funny refname/i;
/** Such as a branch `countersign`, which leaves no room for `countersign/…`. */
const NAME_TAKEN = /exists; cannot create|(directory.file|refname) conflict/i;

/**
 * Whether the same push would be rejected again. Hosts have many words for their own faults, such as GitHub's bare
 * "failure", and few for a rule. A wrong yes ends an approval, so in doubt it is no.
 */
export function isRefusal(reason: string, said: string): boolean {
  const all = `${said} ${reason}`.replace(/\s+/g, " ");
  return !FAULT.test(all) && (RULE.test(reason) || NAME_TAKEN.test(all));
}
