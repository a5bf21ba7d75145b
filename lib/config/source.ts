import {
  type Document,
  type ErrorCode,
  isAlias,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  type Pair,
  parseDocument,
  visit,
} from "yaml";

export type Path = PropertyKey[];

export interface Fault {
  path: Path;
  message: string;
  /** Where in the text it is, if not at the key. */
  offset?: number;
}

const QUOTE_IT = "If it is meant as text, put it in quotes";
const NEW_LINE = "Check the indentation, and quote a value that holds ': '";

/** The parser's own messages can quote the text, and with it a secret. */
const SYNTAX_FAULTS: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: "indent with spaces, not tabs",
  BAD_INDENT: "the indentation is wrong, or a bracket above is not closed",
  MISSING_CHAR: "something is missing here or just before: a colon, a comma, a space, a closing quote or bracket",
  BLOCK_AS_IMPLICIT_KEY: `a key can't start here. ${NEW_LINE}`,
  MULTILINE_IMPLICIT_KEY: "this line has no colon and space after its key, or the next is indented too far",
  BAD_DQ_ESCAPE: "a backslash in double quotes starts an escape: use single quotes",
  BAD_SCALAR_START: `no value can start with this character. ${QUOTE_IT}`,
  MULTIPLE_DOCS: "a second document starts here, and the configuration is one",
  TAG_RESOLVE_FAILED: `tags that start with ! are not known here. ${QUOTE_IT}`,
};

const startOf = (node: unknown): number | undefined => (isNode(node) ? node.range?.[0] : undefined);
const isMerge = ({ key }: Pair): boolean => isScalar(key) && key.source === "<<" && key.type === "PLAIN";
const nameOf = ({ key }: Pair): string => (isScalar(key) && typeof key.value !== "symbol" ? String(key.value) : "<<");

/** A key that could be a secret in the wrong place is not repeated. */
const isShown = (key: string): boolean => /^(<<|\d{1,4}|\$?([a-z]{1,24}\d{0,2}([-_./ ]|$)){1,6})$/i.test(key);
const shown = (key: PropertyKey): string => (isShown(String(key)) ? String(key) : "(a key)");

/** The text of a configuration file, which knows where each setting stands. */
export class Source {
  private readonly lines = new LineCounter();
  private readonly document: Document;

  constructor(
    private readonly file: string,
    text: string,
  ) {
    const options = { lineCounter: this.lines, prettyErrors: false, merge: true, uniqueKeys: false };
    this.document = parseDocument(text, { ...options, logLevel: "error" });
  }

  /** The settings as plain data, or what keeps them from being read. */
  read(): { settings: unknown } | { faults: Fault[] } {
    const { errors, warnings } = this.document;
    // Later errors mostly follow from the first.
    const [syntax] = [...errors, ...warnings.filter(({ code }) => code === "TAG_RESOLVE_FAILED")];
    if (syntax) {
      const cause = SYNTAX_FAULTS[syntax.code] ?? "check the indentation, the quotes and the brackets";
      return { faults: [this.faultAt(syntax.pos[0], `this is not valid YAML: ${cause}`)] };
    }
    const { faults, lastAlias } = this.structure();
    if (faults.length > 0) return { faults };
    try {
      return { settings: this.document.toJS() ?? {} };
    } catch {
      return { faults: [this.faultAt(lastAlias, "the aliases repeat too much, or hold themselves: write some out")] };
    }
  }

  /** One line for each fault, in the order of the file. */
  describe(faults: Fault[]): string {
    const lines = faults
      .map((fault) => ({ ...fault, offset: fault.offset ?? this.offsetOf(fault.path) }))
      .sort((a, b) => a.offset - b.offset)
      .map(({ path, message, offset }) => {
        const { line, col } = this.lines.linePos(offset);
        return `${this.file}:${line}:${col}: ${path.map(shown).join(".") || "the file"}: ${message}`;
      });
    return [...new Set(lines)].join("\n");
  }

  private structure(): { faults: Fault[]; lastAlias: number } {
    const faults: Fault[] = [];
    let lastAlias = 0;
    const fault = (node: unknown, message: string): void => void faults.push(this.faultAt(startOf(node) ?? 0, message));
    visit(this.document, {
      Alias: (_, alias) => {
        lastAlias = startOf(alias) ?? 0;
        if (!alias.resolve(this.document)) fault(alias, `no anchor of this name stands above this alias. ${QUOTE_IT}`);
      },
      Map: (_, { items }) =>
        items.forEach((pair) => {
          const first = items.find((other) => isScalar(other.key) && nameOf(other) === nameOf(pair)) ?? pair;
          if (!isScalar(pair.key))
            fault(pair.key, "a key must be plain text. Is a template such as {{ … }} left unfilled?");
          else if (first !== pair) {
            fault(
              pair.key,
              `this key is given twice, first on line ${this.lines.linePos(startOf(first.key) ?? 0).line}`,
            );
          } else if (isMerge(pair) && this.merged(pair).some((source) => source !== undefined && !isMap(source))) {
            fault(pair.key, "only keys with values can be merged in");
          }
        }),
    });
    return { faults, lastAlias };
  }

  private resolved(node: unknown): unknown {
    return isAlias(node) ? node.resolve(this.document) : node;
  }

  private merged({ value }: Pair): unknown[] {
    const source = this.resolved(value);
    return isSeq(source) ? source.items.map((item) => this.resolved(item)) : [source];
  }

  private pairOf(map: unknown, name: string): Pair | undefined {
    if (!isMap(map)) return undefined;
    const own = map.items.find((pair) => nameOf(pair) === name);
    const sources = own ? [] : map.items.filter(isMerge).flatMap((pair) => this.merged(pair));
    return own ?? sources.map((source) => this.pairOf(source, name)).find(Boolean);
  }

  /** Where the key at `path` is written, also behind an alias, or the nearest thing above it if it is missing. */
  private offsetOf(path: Path): number {
    let node: unknown = this.document.contents;
    let offset = startOf(node) ?? 0;
    for (const step of path) {
      const parent = this.resolved(node);
      const child = isSeq(parent) ? parent.items[Number(step)] : this.pairOf(parent, String(step));
      if (child === undefined) break;
      offset = startOf(isPair(child) ? child.key : child) ?? offset;
      node = isPair(child) ? child.value : child;
    }
    return offset;
  }

  /** Names the last key that starts at or before `offset`. */
  private faultAt(offset: number, message: string): Fault {
    const path: Path = [];
    for (let node: unknown = this.document.contents; isMap(node) || isSeq(node);) {
      const items: unknown[] = node.items;
      const index = items.findLastIndex((item) => (startOf(isPair(item) ? item.key : item) ?? Infinity) <= offset);
      const item = items[index];
      if (index < 0 || (isPair(item) && !(isScalar(item.key) && isShown(nameOf(item))))) break;
      path.push(isPair(item) ? nameOf(item) : index);
      node = isPair(item) ? item.value : item;
    }
    return { path, message, offset };
  }
}
