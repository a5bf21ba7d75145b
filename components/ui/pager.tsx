import Link from "next/link";
import type { ReactNode } from "react";
import { counted } from "@/lib/plan/review/wording";
import type { NumberedPage } from "@/lib/stack/filter";
import { buttonClass } from "./button";

interface PagerProps<Page> {
  page: Page;
  noun: string;
  hrefWith(changes: Record<string, string | null>): string;
}

function Bar({ status, links }: { status: string; links: Record<string, string | false> }): ReactNode {
  return (
    <div className="flex items-center gap-2">
      <p role="status" className="flex-1 text-muted">
        {status}
      </p>
      {Object.entries(links).map(
        ([label, href]) =>
          href && (
            <Link key={label} href={href} prefetch={false} className={buttonClass()}>
              {label}
            </Link>
          ),
      )}
    </div>
  );
}

/** `totalText` is for a list of several kinds. */
export function Pager({
  page: { page, pages, total },
  noun,
  totalText = counted(total, noun),
  hrefWith,
}: PagerProps<NumberedPage<unknown>> & { totalText?: string }): ReactNode {
  return (
    <Bar
      status={totalText + (pages > 1 ? `, page ${page} of ${pages}` : "")}
      links={{
        "Previous page": page > 1 && hrefWith({ page: String(page - 1) }),
        "Next page": page < pages && hrefWith({ page: String(page + 1) }),
      }}
    />
  );
}

type CursorPagerProps = PagerProps<{ items: unknown[]; next: string | null; total: number }> & { isFirst: boolean };

export function CursorPager({ page: { items, next, total }, noun, isFirst, hrefWith }: CursorPagerProps): ReactNode {
  return (
    <Bar
      status={(items.length < total ? `${items.length} of ` : "") + counted(total, noun)}
      links={{
        "First page": !isFirst && hrefWith({ cursor: null }),
        "Next page": next !== null && hrefWith({ cursor: next }),
      }}
    />
  );
}
