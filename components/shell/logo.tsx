import type { ReactNode } from "react";

export function Logo({ className }: { className: string }): ReactNode {
  return (
    <svg aria-hidden viewBox="0 0 32 32" className={className}>
      <rect width="32" height="32" rx="8" className="fill-accent" />
      <path
        d="M9 14.5l4.5 4.5L23 8.5M9 24.5h14"
        className="fill-none stroke-on-solid"
        strokeWidth="3"
        strokeLinecap="round"
        strokeLinejoin="round"
      />
    </svg>
  );
}
