import type { PlanHead } from "@/lib/plan/model";
import { type Card, changesIn } from "./cards";
import { isDestructive, needsCare, verbOf } from "./entry";
import { fence, inlineCode } from "./markdown";
import type { Risk } from "./risk";
import { isGap, plainText, type Excerpt } from "./row";
import { counted } from "./wording";

/** GitHub takes 65,536 characters in a comment. */
export const MARKDOWN_LIMIT = 60_000;
const CLOSING_ROOM = 300;
const NAMED_MEMBERS = 20;

interface MarkdownSource {
  head: Pick<PlanHead, "summary" | "problems" | "warnings">;
  risk: Risk;
  stack: string;
  url: string;
  cards: Card[];
  /** In the whole plan, inside changes too. */
  unparsedLines: number;
  excerpt: (card: Card) => Promise<Excerpt>;
}

/** The plan for a ticket or a chat, the gravest changes first. It says what did not fit. */
export async function planMarkdown(source: MarkdownSource): Promise<string> {
  const { head, risk, stack, url, cards, unparsedLines, excerpt } = source;
  const { add, change, destroy, import: imports, forget } = head.summary;
  const extras = [imports > 0 ? `, ${imports} to import` : "", forget > 0 ? `, ${forget} to forget` : ""].join("");
  const opening = [
    `### Plan for ${inlineCode(stack)}`,
    `**${risk.headline}.** ${add} to add, ${change} to change, ${destroy} to destroy${extras}. <${url}>`,
    ...(head.problems.length > 0 ? [fence(head.problems.join("\n").slice(0, 2000))] : []),
    ...(unparsedLines > 0
      ? [`**Not understood: ${counted(unparsedLines, "line")}.** Read them on the plan's page.`]
      : []),
    ...(head.warnings.length > 0 ? [`The plan's page shows ${counted(head.warnings.length, "warning")}.`] : []),
  ].join("\n\n");

  const gravity = ({ entry }: Card): number => (isDestructive(entry) ? 0 : needsCare(entry) ? 1 : 2);
  const ordered = cards.toSorted((a, b) => gravity(a) - gravity(b));
  // Headings take their room first: naming every change matters more than printing one.
  let room = MARKDOWN_LIMIT - CLOSING_ROOM - opening.length;
  const named = ordered.map(headingOf).filter((heading) => (room -= heading.length + 2) >= 0);

  const blocks: string[] = [];
  let printed = 0;
  for (const [index, heading] of named.entries()) {
    blocks.push(heading);
    const card = ordered[index];
    if (!card || room < 0) continue;
    const lines = await excerpt(card);
    // What can't fit is not printed first: a value can have many megabytes.
    const isTooLong = lines.parts.some(
      (part) => !isGap(part) && part.value.length + (part.was?.length ?? 0) > MARKDOWN_LIMIT,
    );
    if (isTooLong) room = -1;
    const body = isTooLong ? "" : bodyOf(lines);
    if ((room -= body.length + 2) < 0) continue;
    printed++;
    if (body !== "") blocks.push(body);
  }

  const [bare, unnamed] = [changesIn(ordered.slice(printed, named.length)), changesIn(ordered.slice(named.length))];
  const leftOut = [
    ...(bare > 0 ? [`the attributes of ${counted(bare, "change")}`] : []),
    ...(unnamed > 0 ? [counted(unnamed, "more change")] : []),
  ];
  const closing =
    leftOut.length > 0 ? [`**Left out for length:** ${leftOut.join(", and ")}. See the plan's page.`] : [];
  return `${[opening, ...blocks, ...closing].join("\n\n")}\n`;
}

function headingOf({ entry, members }: Card): string {
  const traits = [
    entry.losesData && "holds data",
    entry.changesAccess && "touches access",
    ...(entry.findings ?? []).map((finding) => inlineCode(finding.text)),
    ...entry.notes.map(inlineCode),
  ].filter(Boolean);
  const names = members.slice(0, NAMED_MEMBERS).map((member) => inlineCode(member.address));
  const others = members.length > names.length ? ` and ${members.length - names.length} more alike` : "";
  return `**${verbOf(entry)}** ${names.join(", ")}${others}${traits.length > 0 ? ` (${traits.join("; ")})` : ""}`;
}

function bodyOf({ parts }: Excerpt): string {
  const lines = parts.map((part) =>
    isGap(part) ? `@@ ${counted(part.count, "line")} left out, ${part.changed} of them changed @@` : plainText(part),
  );
  return lines.length > 0 ? fence(lines.join("\n"), "diff") : "";
}
