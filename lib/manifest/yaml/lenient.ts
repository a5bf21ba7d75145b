import { Composer, CST, Lexer, Parser, type Document, type YAMLError } from "yaml";

const OPTIONS = { merge: true, prettyErrors: false, logLevel: "error" } as const;
/** Each repair parses the text again. */
const MOST_CHARACTERS_REPARSED = 500_000;
const LEXEMES_PER_PIECE = 2000;

export interface Parsed {
  documents: Document.Parsed[];
  error: YAMLError | undefined;
}

function* parseInPieces(text: string): Generator<void, Document.Parsed[]> {
  const [parser, composer] = [new Parser(), new Composer(OPTIONS)];
  const documents: Document.Parsed[] = [];
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) documents.push(...composer.next(token));
    if (++count % LEXEMES_PER_PIECE === 0) yield;
  }
  return [...documents, ...composer.compose(parser.end())];
}

/**
 * Parses what kustomize's parser accepts, which is more than the standard allows: a flow collection or a quoted text
 * that goes on without indentation, and a comment with no space before it. The line break or the comment is
 * overwritten with spaces for the parser, so that every offset still holds for the real text.
 * It yields between the pieces of a long text.
 */
export function* parseLeniently(text: string): Generator<void, Parsed> {
  let current = text;
  for (let spent = 0; ; spent += text.length) {
    const documents = yield* parseInPieces(current);
    const [error] = documents.flatMap(({ errors }) => errors);
    const [start, end] = error && spent < MOST_CHARACTERS_REPARSED ? spanToBlank(current, error) : [0, 0];
    const repaired = current.slice(0, start) + " ".repeat(end - start) + current.slice(end);
    if (repaired === current) return { documents, error };
    current = repaired;
  }
}

function spanToBlank(text: string, { code, message, pos: [start, end] }: YAMLError): [number, number] {
  if (code === "BAD_INDENT" && message.startsWith("Flow")) return [start - trailingFiller(text.slice(0, start)), start];
  if (code !== "MISSING_CHAR") return [0, 0];
  if (message.startsWith("Comments")) return [start, end];
  const gap = message.startsWith("Missing closing") ? /^[ \t]*\r?\n\s*/.exec(text.slice(start))?.[0] : undefined;
  return [start, start + (gap?.length ?? 0)];
}

/** The length of the spaces, line breaks and comments that a text ends with. */
function trailingFiller(text: string): number {
  const tokens = [...new Lexer().lex(text)].filter((token) => token !== CST.FLOW_END);
  const isFiller = (token: string): boolean => ["space", "newline", "comment"].includes(CST.tokenType(token) ?? "");
  return tokens.slice(tokens.findLastIndex((token) => !isFiller(token)) + 1).join("").length;
}
