import "@fontsource-variable/inter/wght.css";
import "@fontsource-variable/jetbrains-mono/wght.css";
import "./globals.css";
import type { Metadata } from "next";
import { cookies, headers } from "next/headers";
import type { ReactNode } from "react";
import { earlyInputScript } from "@/components/shell/early-input";
import { SignedIn } from "@/components/shell/signed-in";
import { THEME_COOKIE, themeOf } from "@/lib/theme";
import { currentUser } from "./_lib/page";
import { server } from "./_lib/server";
import { sharedResult } from "./_lib/view";

export const dynamic = "force-dynamic";
export const metadata: Metadata = {
  title: { default: "Countersign", template: "%s · Countersign" },
  icons: "/icon.svg",
};

export default async function Layout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const isShared = (await sharedResult()) !== undefined;
  const user = isShared ? null : await currentUser();
  const reader = user && { name: user.name, username: user.username, canSignOut: user.via.kind === "sso" };
  const theme = themeOf((await cookies()).get(THEME_COOKIE)?.value);
  const { notice } = server();
  const nonce = /'nonce-(.+?)'/.exec((await headers()).get("content-security-policy") ?? "")?.[1];
  const main = <main id="main">{children}</main>;
  return (
    <html lang="en" data-theme={theme} suppressHydrationWarning>
      <body>
        {(reader || isShared) && (
          <script nonce={nonce} suppressHydrationWarning dangerouslySetInnerHTML={{ __html: earlyInputScript() }} />
        )}
        {notice && (
          <aside aria-label="Notice" className="bg-accent-soft px-4 py-1.5 text-center text-xs text-accent">
            {notice}
          </aside>
        )}
        {reader || isShared ? <SignedIn reader={reader}>{main}</SignedIn> : main}
      </body>
    </html>
  );
}
