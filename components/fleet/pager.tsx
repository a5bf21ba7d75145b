import Link from "next/link";
import type { ReactNode } from "react";
import { buttonClass } from "@/components/ui/button";
import type { NumberedPage } from "@/lib/stack/filter";

interface PagerProps {
  page: NumberedPage<unknown>;
  noun: string;
  hrefWith(changes: { page: string }): string;
}

export function Pager({ page: { page, pages, total }, noun, hrefWith }: PagerProps): ReactNode {
  const to = (other: number, label: string): ReactNode => (
    <Link href={hrefWith({ page: String(other) })} prefetch={false} className={buttonClass()}>
      {label}
    </Link>
  );
  return (
    <div className="flex items-center gap-2">
      <p role="status" className="flex-1 text-muted">
        {total} {total === 1 ? noun : `${noun}s`}
        {pages > 1 && `, page ${page} of ${pages}`}
      </p>
      {page > 1 && to(page - 1, "Previous page")}
      {page < pages && to(page + 1, "Next page")}
    </div>
  );
}
