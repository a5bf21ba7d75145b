import type { Metadata } from "next";
import { headers } from "next/headers";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { server } from "@/app/_lib/server";
import { Logo } from "@/components/shell/logo";
import { SignInButton } from "@/components/shell/sign-in-button";
import { Card } from "@/components/ui/card";
import { Notice } from "@/components/ui/notice";
import { CloseWindow } from "./close-window";
import { wordsFor } from "./faults";
import { Retry } from "./retry";

export const metadata: Metadata = { title: "Sign in" };

type Query = Record<string, string | string[] | undefined>;

export default async function SignInPage({ searchParams }: { searchParams: Promise<Query> }): Promise<ReactNode> {
  const { error, callbackUrl, again } = await searchParams;
  const requestHeaders = await headers();
  const { url, gate } = server();
  const user = await gate.admit("GET", requestHeaders);
  const wanted = URL.parse(String(callbackUrl ?? "/"), url);
  const isFresh = user.ok && !user.value.staleGroups;
  // A page that must keep its text sends people here in another window. A failure comes back without `again`.
  const isAgain = again !== undefined || (user.ok && !isFresh && error !== undefined);
  const back = wanted?.origin === url && wanted.pathname !== "/signin" ? wanted.href : url;
  const target = isAgain ? `${url}/signin?again=done` : back;
  if (user.ok && !isAgain) redirect(target);
  const isPaused = !user.ok && user.problem.reason === "identity-provider";

  return (
    <Card className="mx-4 mt-[18vh] flex max-w-sm flex-col items-center gap-4 p-6 min-[416px]:mx-auto">
      <Logo className="size-11" />
      <div className="text-center">
        <h1 className="text-xl font-semibold tracking-tight">Countersign</h1>
        <p className="mt-1 text-muted">Review a plan, and approve it through Git.</p>
      </div>
      {isPaused && (
        <Notice tone="warn" role="status" title="Waiting for the identity provider">
          <p>{user.problem.detail} This page moves on by itself.</p>
          <Retry />
        </Notice>
      )}
      {error !== undefined && (
        <Notice tone="danger" role="alert">
          <p>{wordsFor(String(error))}</p>
        </Notice>
      )}
      {isFresh ? (
        <p role="status" className="text-center">
          You are signed in. Close this window, and go on where you were.
          <CloseWindow />
        </p>
      ) : gate.signIn.kind === "sso" ? (
        <SignInButton
          provider={gate.signIn.provider.flow.id}
          name={gate.signIn.provider.flow.name}
          origin={url}
          callbackUrl={target}
          isRetry={error !== undefined && !isAgain}
          startsAtOnce={again === ""}
        />
      ) : (
        <p className="text-center">
          To sign in, open the link in the terminal where Countersign runs. This page then moves on by itself.
          <Retry />
        </p>
      )}
    </Card>
  );
}
