import type { LaunchOptions } from "@playwright/test";
import { findProgram } from "./programs";

/** With the first of these programs that is installed, or else Playwright's own browser. */
export function launchOptions(...programs: string[]): LaunchOptions {
  return {
    executablePath: process.env.CHROMIUM_PATH || (programs.map(findProgram).find(Boolean) ?? undefined),
    // Without these, Chromium calls its maker at every start.
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ],
  };
}
