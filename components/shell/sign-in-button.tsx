"use client";

import { signIn } from "next-auth/react";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { useIsReady } from "@/components/ui/when-ready";

interface SignInButtonProps {
  /** The provider's id, and its name for people. */
  provider: string;
  name: string;
  /** Countersign's own address. */
  origin: string;
  callbackUrl: string;
}

export function SignInButton({ provider, name, origin, callbackUrl }: SignInButtonProps): ReactNode {
  const [isLeaving, setLeaving] = useState(false);
  // A click that comes before the page's scripts would be lost.
  const isReady = useIsReady();

  async function start(): Promise<void> {
    // The provider sends people back to the configured address, where cookies set under another would be missing.
    if (location.origin !== origin) return location.assign(origin + location.pathname + location.search);
    setLeaving(true);
    await signIn(provider, { callbackUrl }).finally(() => setLeaving(false));
  }

  return (
    <Button variant="primary" className="w-full" disabled={isLeaving || !isReady} onClick={start}>
      Sign in with {name}
    </Button>
  );
}
