import type { ReactNode } from "react";

export function Page({ children }: { children: ReactNode }): ReactNode {
  return <div className="mx-auto flex max-w-6xl flex-col gap-6 px-4 py-6">{children}</div>;
}

export function PageTitle({ title, children }: { title: ReactNode; children?: ReactNode }): ReactNode {
  return (
    <div>
      <h1 className="text-xl font-semibold tracking-tight wrap-anywhere">{title}</h1>
      {children && <div className="mt-1 text-muted">{children}</div>}
    </div>
  );
}

interface SectionProps {
  id?: string | undefined;
  title: string;
  count?: number;
  /** A link or a button beside the heading. */
  action?: ReactNode;
  children: ReactNode;
}

export function Section({ id, title, count, action, children }: SectionProps): ReactNode {
  return (
    <section id={id} aria-label={title} className="flex min-w-0 scroll-mt-4 flex-col gap-2">
      <div className="flex items-baseline justify-between gap-3">
        <h2 className="min-w-0 font-semibold wrap-anywhere">
          {title} {count !== undefined && <span className="ml-1 font-normal text-muted">{count}</span>}
        </h2>
        {action}
      </div>
      {children}
    </section>
  );
}

export function Empty({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="rounded-lg border border-dashed border-line-strong px-4 py-8 text-center">
      <p className="font-medium">{title}</p>
      <div className="mx-auto mt-1 max-w-prose text-muted">{children}</div>
    </div>
  );
}
