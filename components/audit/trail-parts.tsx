import { Download } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { buttonClass } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { Empty } from "@/components/ui/page";
import type { AuditPage } from "@/lib/audit/trail";
import { counted } from "@/lib/plan/review/wording";
import { EntryList } from "./entry-list";

/** The search's filters, as the URL has them. */
type Given = Record<string, string>;

const EXPORTS = { csv: "CSV", jsonl: "JSON Lines" };

const hrefOf = (path: string, query: Given): string => `${path}?${new URLSearchParams(query)}`;

export function ExportLinks({ given }: { given: Given }): ReactNode {
  return (
    <div className="flex flex-wrap gap-2">
      {Object.entries(EXPORTS).map(([format, label]) => (
        <a key={format} href={hrefOf("/api/v1/audit/export", { ...given, format })} download className={buttonClass()}>
          <Download aria-hidden className="size-4" /> <span className="sr-only">Export as </span>
          {label}
        </a>
      ))}
    </div>
  );
}

export function RecentFlags({ flagged: { items, next } }: { flagged: AuditPage }): ReactNode {
  if (items.length === 0) return null;
  return (
    <Notice tone="danger">
      <p>
        {next && "Over "}
        {counted(items.length, "entry was", "entries were")} flagged in the last seven days.{" "}
        <Link href="/audit?flagged=1" className="link">
          Show flagged entries
        </Link>
      </p>
    </Notice>
  );
}

interface FoundProps {
  found: AuditPage;
  given: Given;
  isFirstPage: boolean;
}

export function FoundEntries({ found: { items, next }, given, isFirstPage }: FoundProps): ReactNode {
  const isFiltered = !isFirstPage || Object.keys(given).length > 0;
  return (
    <>
      <EntryList entries={items} />
      {items.length === 0 && (
        <Empty title={isFiltered ? "No entry matches" : "No entries yet"}>
          {isFiltered
            ? "Try a part of the name or a wider time, or clear the search."
            : "Plans, approvals and applies show here as they happen, for each stack that RBAC lets you get."}
        </Empty>
      )}
      {(!isFirstPage || next) && (
        <nav aria-label="Pages" className="flex justify-end gap-2">
          {!isFirstPage && (
            <Link prefetch={false} href={hrefOf("/audit", given)} className={buttonClass()}>
              Newest
            </Link>
          )}
          {next && (
            <Link prefetch={false} href={hrefOf("/audit", { ...given, cursor: next })} className={buttonClass()}>
              Older
            </Link>
          )}
        </nav>
      )}
    </>
  );
}
