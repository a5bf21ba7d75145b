"use client";

import clsx from "clsx";
import { Stethoscope, SunMoon } from "lucide-react";
import Link from "next/link";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { PaletteButton } from "@/components/fleet/palette/palette-button";
import { Button, buttonClass } from "@/components/ui/button";
import { KeptDrafts } from "./kept-drafts";
import { Logo } from "./logo";
import { SignOut } from "./sign-out";

const YEAR_SECONDS = 365 * 86_400;
const PLACES = [
  { href: "/", label: "Inbox" },
  { href: "/stacks", label: "Stacks" },
  { href: "/fleet", label: "Fleet" },
  { href: "/audit", label: "Audit" },
];

/** The choice is a cookie, so that the server draws the next page in it with no flash. */
function switchTheme(): void {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  document.cookie = `countersign.theme=${dataset.theme}; path=/; max-age=${YEAR_SECONDS}; samesite=lax`;
}

export function Header({
  name,
  username,
  canSignOut,
}: {
  name: string;
  username: string;
  canSignOut: boolean;
}): ReactNode {
  const path = usePathname();
  return (
    <header className="flex min-h-12 flex-wrap items-center justify-end border-b bg-surface px-3 sm:gap-1 sm:px-4">
      <Link href="/" prefetch={false} className="mr-2 flex items-center gap-2 font-semibold tracking-tight sm:mr-4">
        <Logo className="size-6" />
        <span className="max-sm:sr-only">Countersign</span>
      </Link>
      <nav aria-label="Main" className="flex flex-wrap sm:gap-1">
        {PLACES.map(({ href, label }) => {
          const isHere = href === "/" ? path === href : path.startsWith(href);
          return (
            <Link
              key={href}
              href={href}
              prefetch={false}
              aria-current={isHere ? "page" : undefined}
              className={clsx(
                "rounded-md px-1.5 py-1.5 sm:px-2.5 font-medium",
                isHere ? "bg-sunken" : "text-muted hover:text-ink",
              )}
            >
              {label}
            </Link>
          );
        })}
      </nav>
      <span className="flex-1" />
      <PaletteButton />
      <span title={username} className="mx-1 max-w-48 truncate text-muted max-md:hidden">
        {name}
      </span>
      <Link
        href="/doctor"
        prefetch={false}
        aria-label="Doctor"
        aria-current={path === "/doctor" ? "page" : undefined}
        title="Doctor: check the set-up"
        className={clsx(buttonClass("quiet", "small"), "max-[385px]:hidden", path === "/doctor" && "bg-sunken")}
      >
        <Stethoscope aria-hidden className="size-4" />
      </Link>
      <Button
        variant="quiet"
        size="small"
        aria-label="Switch between light and dark"
        title="Light or dark"
        onClick={switchTheme}
      >
        <SunMoon aria-hidden className="size-4" />
      </Button>
      {canSignOut && <SignOut username={username} />}
      <KeptDrafts {...{ username, name }} />
    </header>
  );
}
