import { LogOut } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { forgetDrafts } from "@/components/ui/drafts";
import { Notice } from "@/components/ui/notice";
import { useIsReady } from "@/components/ui/when-ready";

const ANSWER_MS = 10_000;

/** next-auth's own `signOut` has no time limit, and moves on whether or not the session has ended. */
async function endSession(): Promise<boolean> {
  const signal = AbortSignal.timeout(ANSWER_MS);
  const { csrfToken } = await (await fetch("/api/auth/csrf", { signal })).json();
  const body = new URLSearchParams({ csrfToken, json: "true" });
  await fetch("/api/auth/signout", { method: "POST", body, signal });
  return (await fetch("/api/v1/session", { signal })).status === 401;
}

export function SignOut({ username }: { username: string }): ReactNode {
  const [state, setState] = useState<"idle" | "leaving" | "failed">("idle");
  const isReady = useIsReady();
  async function signOut(): Promise<void> {
    setState("leaving");
    if (!(await endSession().catch(() => false))) return setState("failed");
    forgetDrafts();
    location.assign("/signin");
  }
  return (
    <>
      <Button
        variant="quiet"
        size="small"
        aria-label="Sign out"
        title={`Sign out ${username}`}
        disabled={state === "leaving" || !isReady}
        onClick={signOut}
      >
        <LogOut aria-hidden className="size-4" />
      </Button>
      {state === "failed" && (
        <Notice tone="danger" role="alert" className="my-1.5 basis-full">
          Signing out did not go through, so you may still be signed in. Check your connection, and try again.
        </Notice>
      )}
    </>
  );
}
