import clsx from "clsx";
import type { ComponentProps, ReactNode } from "react";

export type ButtonVariant = "primary" | "danger" | "plain" | "quiet";
export type ButtonSize = "normal" | "small";

const VARIANTS: Record<ButtonVariant, string> = {
  primary: "bg-accent text-on-solid hover:opacity-90",
  danger: "bg-danger text-on-solid hover:opacity-90",
  plain: "border border-line-strong bg-surface hover:bg-sunken",
  quiet: "text-muted hover:bg-sunken hover:text-ink",
};

/** For links that look like buttons. */
export function buttonClass(variant: ButtonVariant = "plain", size: ButtonSize = "normal"): string {
  return clsx(
    "inline-flex shrink-0 items-center justify-center gap-1.5 rounded-md font-medium whitespace-nowrap disabled:opacity-50",
    // With large text, a label can be wider than a phone.
    "max-sm:h-fit max-sm:max-w-full max-sm:whitespace-normal",
    size === "small" ? "h-7 min-h-7 px-2 text-xs" : "h-9 min-h-9 px-3.5",
    VARIANTS[variant],
  );
}

interface ButtonProps extends ComponentProps<"button"> {
  variant?: ButtonVariant;
  size?: ButtonSize;
}

export function Button({ variant, size, className, ...props }: ButtonProps): ReactNode {
  return <button type="button" className={clsx(buttonClass(variant, size), className)} {...props} />;
}
