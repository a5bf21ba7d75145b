import type { Metadata } from "next";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { currentUser } from "@/app/_lib/page";
import { server } from "@/app/_lib/server";
import { Logo } from "@/components/shell/logo";
import { SignInButton } from "@/components/shell/sign-in-button";
import { Card } from "@/components/ui/card";
import { Notice } from "@/components/ui/notice";

export const metadata: Metadata = { title: "Sign in" };

const ERRORS = new Map([
  ["OAuthSignin", "The identity provider can't be reached. Try again in a moment."],
  [
    "NoUsername",
    "The identity provider sent no user name. Whoever runs Countersign should check `usernameClaim` and `scopes`.",
  ],
  ["EmailNotVerified", "The identity provider says that your email address is not verified. Verify it there first."],
  [
    "GroupsOverflow",
    "You are in too many groups, so the identity provider sent none. Have it send only the groups assigned to this application.",
  ],
  [
    "NotAMember",
    "Your GitHub account is in none of the organizations that may sign in here. If it is, accept the invitation, and have an owner grant this application access to the organization.",
  ],
  ["LinkSpent", "That link has been used. The terminal shows a new one."],
]);
const OTHER_ERROR = "Signing in did not work. Try again; if it fails again, Countersign's log has the cause.";

type Query = Record<string, string | string[] | undefined>;

export default async function SignInPage({ searchParams }: { searchParams: Promise<Query> }): Promise<ReactNode> {
  const { error, callbackUrl } = await searchParams;
  const user = await currentUser();
  const { url, gate } = server();
  const wanted = URL.parse(String(callbackUrl ?? "/"), url);
  const target = wanted?.origin === url && wanted.pathname !== "/signin" ? wanted.href : url;
  if (user) redirect(target);

  return (
    <Card className="mx-4 mt-[18vh] flex max-w-sm flex-col items-center gap-4 p-6 min-[416px]:mx-auto">
      <Logo className="size-11" />
      <div className="text-center">
        <h1 className="text-xl font-semibold tracking-tight">Countersign</h1>
        <p className="mt-1 text-muted">Review a plan, and approve it through Git.</p>
      </div>
      {error !== undefined && (
        <Notice tone="danger" role="alert">
          {ERRORS.get(String(error)) ?? OTHER_ERROR}
        </Notice>
      )}
      {gate.signIn.kind === "sso" ? (
        <SignInButton
          provider={gate.signIn.provider.flow.id}
          name={gate.signIn.provider.flow.name}
          origin={url}
          callbackUrl={target}
        />
      ) : (
        <p className="text-center">To sign in, open the link in the terminal where Countersign runs.</p>
      )}
    </Card>
  );
}
