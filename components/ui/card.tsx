import clsx from "clsx";
import type { ComponentProps, ReactNode } from "react";

export function Card({ className, ...props }: ComponentProps<"div">): ReactNode {
  return <div className={clsx("rounded-lg border bg-surface", className)} {...props} />;
}
