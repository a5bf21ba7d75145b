import Link from "next/link";
import type { ReactNode } from "react";
import { StateBadge } from "@/components/stack/state-badge";
import { Badge } from "@/components/ui/badge";
import { VisibleText } from "@/components/ui/visible-text";
import type { Matrix, MatrixCell, MatrixRow } from "@/lib/stack/matrix";
import { stackPath } from "@/lib/stack/ref";
import { shortRevision } from "@/lib/stack/revision";

const PINNED = "sticky left-0 z-10 w-36 min-w-36 bg-surface px-3 py-2 text-left sm:w-72";

/** A, B and so on to Z, and numbers after that. */
function letterOf(group: number): string {
  return group < 26 ? String.fromCharCode(65 + group) : String(group + 1);
}

function verdictOf({ differs, cells }: MatrixRow): string {
  if (differs) return "Revisions differ";
  return cells.every(({ revision }) => revision === null) ? "Never applied" : "The same everywhere";
}

function Cell({ row, cell }: { row: MatrixRow; cell: MatrixCell }): ReactNode {
  const { cluster, state, revision, next, group } = cell;
  return (
    <Link
      href={stackPath({ ...row, cluster })}
      prefetch={false}
      className="flex flex-wrap items-center gap-x-2 gap-y-1 px-3 py-2 hover:bg-sunken/60"
    >
      {row.differs && group !== null && (
        <Badge tone={group === 0 ? "neutral" : "warn"} className="font-mono">
          <span className="sr-only">Revision </span>
          {letterOf(group)}
        </Badge>
      )}
      <span title={revision ?? undefined} className="font-mono text-xs wrap-anywhere">
        {revision === null ? (
          <span className="font-sans text-muted">Never applied</span>
        ) : (
          <VisibleText text={shortRevision(revision)} />
        )}
      </span>
      <StateBadge state={state} />
      {next !== null && next !== revision && (
        <span title={next} className="w-full text-xs wrap-anywhere text-muted">
          planned at{" "}
          <span className="font-mono">
            <VisibleText text={shortRevision(next)} />
          </span>
        </span>
      )}
    </Link>
  );
}

/** `stale` names the clusters that are shown as last known. */
export function RevisionMatrix({ matrix: { clusters, items }, stale }: { matrix: Matrix; stale: string[] }): ReactNode {
  return (
    <>
      <div
        role="region"
        aria-label="Revisions by cluster"
        tabIndex={0}
        className="relative overflow-x-auto rounded-lg border bg-surface"
      >
        <table className="w-full">
          <thead className="text-xs text-muted">
            <tr className="border-b">
              <th scope="col" className={`${PINNED} font-normal`}>
                Stack
              </th>
              {clusters.map((cluster) => (
                <th key={cluster} scope="col" className="min-w-48 border-l px-3 py-2 text-left font-semibold text-ink">
                  {cluster} {stale.includes(cluster) && <Badge tone="warn">Last known</Badge>}
                </th>
              ))}
            </tr>
          </thead>
          <tbody className="divide-y">
            {items.map((row) => (
              <tr key={`${row.namespace}/${row.name}`} className="align-top">
                <th scope="row" className={`${PINNED} font-normal wrap-anywhere`}>
                  <span className="text-muted">{row.namespace}/</span>
                  <wbr />
                  <span className="font-semibold">{row.name}</span>
                  {row.cells.length > 1 && (
                    <span className={`block text-xs ${row.differs ? "text-warn" : "text-muted"}`}>
                      {verdictOf(row)}
                    </span>
                  )}
                </th>
                {clusters.map((cluster) => {
                  const cell = row.cells.find((one) => one.cluster === cluster);
                  return (
                    <td key={cluster} className="border-l p-0">
                      {cell ? <Cell row={row} cell={cell} /> : <span className="sr-only">Not in this cluster</span>}
                    </td>
                  );
                })}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <p className="text-xs text-muted">
        A cell shows the revision that was last applied, or a later one that planned no changes. In a row, equal letters
        mean the same commit or digest.
      </p>
    </>
  );
}
