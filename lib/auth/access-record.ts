import { sha256 } from "@/lib/sha256";
import type { User } from "@/lib/user";

/** `personal` is about who someone is, and not about what they may do. */
export type AnswerKind = "granted" | "refused" | "personal";

interface Check {
  kind: AnswerKind;
  answer: string;
  ask(user: User): unknown;
}

/** All that a computation has learnt about its reader. Its result is right for anyone who would give the same answers. */
export class AccessRecord {
  private readonly checks = new Map<string, Check>();

  /** With a `question`, a repeat is kept only once. The answer must be plain data. */
  note(kind: AnswerKind, given: unknown, ask: Check["ask"], question = String(this.checks.size)): void {
    const answer = JSON.stringify(given);
    this.checks.set(`${question} ${answer}`, { kind, answer, ask });
  }

  /** Tells audiences apart, for keeping one result of each. Only `holdsFor` says who may have a result. */
  get audience(): string {
    const telling = [...this.checks].filter(([, { kind }]) => kind !== "refused");
    return sha256(telling.map(([key]) => key).join("\n"));
  }

  /** Grants come first: they are few, and tell most readers apart. */
  async holdsFor(user: User): Promise<boolean> {
    return (await this.grantsHoldFor(user)) && (await this.holds("personal", user)) && this.holds("refused", user);
  }

  grantsHoldFor(user: User): Promise<boolean> {
    return this.holds("granted", user);
  }

  private async holds(kind: AnswerKind, user: User): Promise<boolean> {
    const checks = [...this.checks.values()].filter((check) => check.kind === kind);
    const answers = await Promise.all(checks.map(({ ask }) => ask(user)));
    return checks.every(({ answer }, index) => answer === JSON.stringify(answers[index]));
  }
}
