import Link from "next/link";
import type { ReactNode } from "react";
import { StackName } from "@/components/stack/stack-name";
import { Card } from "@/components/ui/card";
import type { StackRef } from "@/lib/stack/ref";

const COLUMNS = "lg:grid lg:grid-cols-[minmax(0,5fr)_minmax(0,3fr)_minmax(0,5fr)_7rem_9.5rem]";

/** Five columns on a wide screen, and wrapped lines on a narrow one. */
export function InventoryList({
  label,
  titles,
  children,
}: {
  label: string;
  titles: string[];
  children: ReactNode;
}): ReactNode {
  return (
    <Card>
      <div aria-hidden className={`hidden gap-3 border-b px-3 py-2 text-xs text-muted ${COLUMNS}`}>
        {titles.map((title) => (
          <span key={title}>{title}</span>
        ))}
      </div>
      <ul aria-label={label} className="divide-y">
        {children}
      </ul>
    </Card>
  );
}

export function InventoryRow({
  stack,
  href,
  children,
}: {
  stack: StackRef;
  href: string;
  children: ReactNode;
}): ReactNode {
  return (
    <li className={`relative flex flex-wrap items-center gap-x-3 gap-y-1.5 px-3 py-2.5 hover:bg-sunken/60 ${COLUMNS}`}>
      <Link data-row href={href} prefetch={false} className="w-full after:absolute after:inset-0">
        <StackName stack={stack} />
      </Link>
      {children}
    </li>
  );
}
