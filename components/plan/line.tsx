import { type CSSProperties, type ReactNode, useContext } from "react";
import { Badge } from "@/components/ui/badge";
import { hashOf, type Target } from "@/lib/plan/review/entry";
import { type NumberedRow, type Row, type RowOp, signOf, type Span, UNKNOWN_TEXT } from "@/lib/plan/review/row";
import { holds, searchableLine } from "@/lib/plan/review/search";
import { MarkedText, Query, QueryParts } from "./marked-text";

/** An old and a new value that are longer than this together go on two lines. */
const INLINE_LENGTH = 64;

interface LineProps {
  anchor: string;
  row: NumberedRow;
  /** The line that a link or the search points at. */
  targetLine: number | undefined;
  onUnfold(anchor: string, spans: Span[]): void;
}

/** Strings are quoted, so only our own placeholders, such as `(known after apply)`, start with a bracket. */
function isPlaceholder(row: Row, text: string): boolean {
  return row.op === "hidden" || (!row.verbatim && text.startsWith("("));
}

export function UnifiedLine(props: LineProps): ReactNode {
  const { row } = props;
  if (row.was === undefined) return <SideLine {...props} side="after" />;

  // Most values that become unknown are ids and the like, which would drown the changes that someone made.
  const sure = row.op === "change" && row.value !== UNKNOWN_TEXT;
  if (sure && !row.bracket && row.was.length + row.value.length > INLINE_LENGTH) {
    return (
      <>
        <SideLine {...props} side="before" />
        <SideLine {...props} side="after" />
      </>
    );
  }
  const was = <Value {...props} isOld />;
  const now = <Value {...props} isOld={false} />;
  return (
    <Frame {...props} op={row.op} sign={signOf(row)}>
      {sure ? <del>{was}</del> : was}
      <span className="text-muted"> → </span>
      {sure ? <ins>{now}</ins> : now}
      <Remarks row={row} />
    </Frame>
  );
}

export function SideLine({ side, ...props }: LineProps & { side: "before" | "after" }): ReactNode {
  const { row } = props;
  const isOld = side === "before" && row.was !== undefined;
  const op = row.op === "change" && row.was !== undefined && !row.bracket ? (isOld ? "remove" : "add") : row.op;
  return (
    <Frame {...props} op={op} sign={signOf({ ...row, op })}>
      <Value {...props} isOld={isOld} />
      {(side === "after" || row.op === "remove") && <Remarks row={row} />}
    </Frame>
  );
}

interface FrameProps extends LineProps {
  op: RowOp;
  sign: string;
  children: ReactNode;
}

function Frame({ anchor, row, targetLine, op, sign, children }: FrameProps): ReactNode {
  const [whole, parts] = [useContext(Query), useContext(QueryParts)];
  const isAcrossParts =
    whole &&
    holds(searchableLine(row), whole) &&
    ![row.label, row.was, row.value].some((text = "") => holds(text, whole));
  return (
    <div
      className="line"
      data-op={op}
      data-verbatim={row.verbatim}
      data-outdated={row.outdated}
      data-target={row.line === targetLine || undefined}
    >
      <LineNumber anchor={anchor} line={row.line} />
      <i>{sign === "-" ? "−" : sign}</i>
      <code style={row.depth > 0 ? ({ "--depth": row.depth } as CSSProperties) : undefined}>
        <Query value={isAcrossParts ? parts : whole}>
          {row.label !== "" && <MarkedText text={row.label} />}
          {children}
        </Query>
      </code>
    </div>
  );
}

/** Out of the tab order: there can be thousands. */
export function LineNumber(target: Required<Target>): ReactNode {
  return (
    <a href={hashOf(target)} tabIndex={-1}>
      {target.line}
    </a>
  );
}

function Value({ anchor, row, isOld, onUnfold }: LineProps & { isOld: boolean }): ReactNode {
  const { text, ...marking } = isOld
    ? { text: row.was ?? "", marks: row.wasMarks, pieces: row.wasPieces }
    : { text: row.value, marks: row.marks, pieces: row.pieces };
  const content = <MarkedText text={text} {...marking} onWhole={() => onUnfold(anchor, [[row.line, row.line + 1]])} />;
  return isPlaceholder(row, text) ? <span className="aside">{content}</span> : content;
}

function Remarks({ row }: { row: Row }): ReactNode {
  return (
    <>
      {row.forces && (
        <Badge tone="danger" className="ml-2 border border-danger/40 py-0 font-sans">
          forces replacement
        </Badge>
      )}
      {row.op === "unparsed" && (
        <Badge tone="warn" className="ml-2 border border-warn/40 py-0 font-sans">
          not understood
        </Badge>
      )}
      {row.note && (
        <span className="aside ml-2">
          # <MarkedText text={row.note} />
        </span>
      )}
    </>
  );
}
