"use client";

import { signIn } from "next-auth/react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { inTab } from "@/components/ui/stored";
import { useIsReady } from "@/components/ui/when-ready";

interface SignInButtonProps {
  /** The provider's id, and its name for people. */
  provider: string;
  name: string;
  /** Countersign's own address. */
  origin: string;
  callbackUrl: string;
  /** An attempt has failed, and the provider came back without the address that was wanted. */
  isRetry: boolean;
  /** The person has asked for it already, on another page. */
  startsAtOnce: boolean;
}

const WANTED = "countersign:wanted";

export function SignInButton(props: SignInButtonProps): ReactNode {
  const { provider, name, origin, callbackUrl, isRetry, startsAtOnce } = props;
  const [hasFailed, setFailed] = useState(false);
  const [isLeaving, setLeaving] = useState(false);
  // A click that comes before the page's scripts would be lost.
  const isReady = useIsReady();
  const button = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    if (startsAtOnce && isReady) button.current?.click();
  }, [startsAtOnce, isReady]);

  async function start(): Promise<void> {
    // The provider sends people back to the configured address, where cookies set under another would be missing.
    if (location.origin !== origin)
      return location.assign(origin + location.pathname + location.search + location.hash);
    setLeaving(true);
    // No server sees a fragment. The browser has carried it here, through the redirect.
    const wanted = (isRetry && inTab.read(WANTED)) || new URL(location.hash || callbackUrl, callbackUrl).href;
    inTab.write(WANTED, wanted);
    setFailed(
      await signIn(provider, { callbackUrl: wanted }).then(
        () => false,
        () => true,
      ),
    );
    setLeaving(false);
  }

  return (
    <>
      {hasFailed && (
        <Notice tone="danger" role="alert">
          Countersign doesn&apos;t answer. Check your connection and try again.
        </Notice>
      )}
      <Button ref={button} variant="primary" className="w-full" disabled={isLeaving || !isReady} onClick={start}>
        Sign in with {name}
      </Button>
    </>
  );
}
