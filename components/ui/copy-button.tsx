"use client";

import { Check, Copy } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button, type ButtonVariant } from "./button";

interface CopyButtonProps {
  /** The text, or a function that fetches it. */
  text: string | (() => Promise<string>);
  label?: string;
  variant?: ButtonVariant;
}

export function CopyButton({ text, label = "Copy", variant = "plain" }: CopyButtonProps): ReactNode {
  const [result, setResult] = useState<"Copied" | "Could not copy" | null>(null);

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(typeof text === "string" ? text : await text());
      setResult("Copied");
    } catch {
      setResult("Could not copy");
    }
    setTimeout(() => setResult(null), 2000);
  }

  const Icon = result === "Copied" ? Check : Copy;
  return (
    <Button size="small" variant={variant} onClick={copy}>
      <Icon aria-hidden className="size-3.5" />
      <span aria-live="polite">{result ?? label}</span>
    </Button>
  );
}
