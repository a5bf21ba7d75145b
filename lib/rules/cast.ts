import { done, fail, type Outcome } from "@/lib/outcome";
import { assess, type Assessment, type Case, counts, isUnmet, objections, quorumsIn, sentenceOf } from "./assess";
import { isSamePerson } from "./identity";
import { type Ballot, either, isInAny, objection } from "./quorum";

export interface Cast {
  /** Null if the person's earlier vote says all that this one would. */
  added: Ballot | null;
  /** The same person's earlier votes, which `added` takes the place of. */
  replaced: Ballot[];
  /** Where nothing is added, the vote that stays. */
  earlier?: Ballot["vote"] | undefined;
  assessment: Assessment;
}

function overrideWith(ballot: Ballot, reason: string, unmet: Assessment["requirements"]): Outcome<Ballot> {
  const closed = unmet.find(({ overriders }) => !isInAny(overriders, ballot.identity));
  if (closed?.overriders.length === 0) {
    return fail("refused", `${sentenceOf(closed)} Nobody may override that.`, { reason: "no-override" });
  }
  if (closed) {
    const detail = `${sentenceOf(closed)} Only the group ${either(closed.overriders)} may override that.`;
    return fail("forbidden", detail, { reason: "override-not-allowed" });
  }
  const waived = [...new Set(unmet.map(({ source }) => source))];
  return done({ ...ballot, vote: { ...ballot.vote, override: { reason, waived } } });
}

/** What a new vote does to a case, or why it is refused. With `overrideReason` it sets aside whatever is unmet. */
export function cast(facts: Case, ballot: Ballot, overrideReason?: string): Outcome<Cast> {
  const replaced = facts.ballots.filter(({ identity }) => isSamePerson(identity, ballot.identity));
  const others = facts.ballots.filter((one) => !replaced.includes(one));
  const adding = (added: Ballot): Cast => ({
    ...{ added, replaced },
    assessment: assess({ ...facts, ballots: [...others, added] }),
  });
  const plain = adding(ballot);
  const unmet = plain.assessment.requirements.filter(isUnmet);

  if (overrideReason !== undefined && unmet.length > 0) {
    const overriding = overrideWith(ballot, overrideReason, unmet);
    return overriding.ok ? done(adding(overriding.value)) : overriding;
  }
  const blocked = unmet.filter(({ state }) => state === "blocked");
  if (blocked[0]) return fail("refused", blocked.map(sentenceOf).join("\n"), { reason: blocked[0].kind });
  if (!counts(ballot, facts)) {
    return fail("forbidden", objections(ballot, facts).join("\n"), { reason: "vote-does-not-count" });
  }

  const isRepeat = replaced.some(
    (earlier) =>
      !earlier.flaw &&
      quorumsIn(facts).every((quorum) => objection(quorum, ballot, facts) || !objection(quorum, earlier, facts)),
  );
  return done(isRepeat ? { added: null, replaced: [], earlier: replaced[0]?.vote, assessment: assess(facts) } : plain);
}
