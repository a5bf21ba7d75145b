import clsx from "clsx";
import { CircleCheck, Info, type LucideIcon, OctagonAlert, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Tone } from "./badge";

const LOOKS: Record<Tone, { Icon: LucideIcon; box: string; icon: string }> = {
  neutral: { Icon: Info, box: "bg-sunken", icon: "text-muted" },
  accent: { Icon: Info, box: "border-accent/30 bg-accent-soft", icon: "text-accent" },
  good: { Icon: CircleCheck, box: "border-good/30 bg-good-soft", icon: "text-good" },
  warn: { Icon: TriangleAlert, box: "border-warn/30 bg-warn-soft", icon: "text-warn" },
  danger: { Icon: OctagonAlert, box: "border-danger/30 bg-danger-soft", icon: "text-danger" },
};

interface NoticeProps {
  tone?: Tone;
  title?: ReactNode;
  role?: "alert" | "status";
  className?: string;
  children?: ReactNode;
}

export function Notice({ tone = "neutral", title, role, className, children }: NoticeProps): ReactNode {
  const { Icon, box, icon } = LOOKS[tone];
  return (
    <div role={role} className={clsx("flex gap-2.5 rounded-lg border px-3 py-2.5", box, className)}>
      <Icon aria-hidden className={clsx("mt-0.5 size-4 shrink-0", icon)} />
      <div className="flex min-w-0 flex-1 flex-col gap-1.5 wrap-anywhere">
        {title && <p className="font-medium">{title}</p>}
        {children}
      </div>
    </div>
  );
}
