import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import { productFlags } from "./environment";
import { launch, makeFolder, removeFolder } from "./processes";
import { PROJECT_ROOT } from "./programs";

export interface Demo {
  url: string;
  repo: string;
  codeRepo: string;
  mergeUrl: string;
  channelsUrl: string;
  tokens: Record<string, string>;
  folder: string;
  stop(): Promise<void>;
}

/** Runs `countersign demo` as a user would, and reads its demo.json. */
export async function startDemo(): Promise<Demo> {
  const folder = await makeFolder("demo");
  const read = async () => JSON.parse(await readFile(join(folder, "demo.json"), "utf8"));
  const server = await launch({
    command: process.execPath,
    args: [
      ...productFlags(),
      join(PROJECT_ROOT, "dist", "countersign.js"),
      "demo",
      "--port",
      "0",
      "--data-dir",
      folder,
    ],
    env: { NODE_ENV: undefined },
    ready: async () => Boolean(await read()),
  });
  async function stop() {
    await server.stop("SIGTERM");
    await removeFolder(folder);
  }
  return { ...(await read()), folder, stop };
}

/** From the sign-in page, through the provider. */
export async function signInAs(page: Page, role: string): Promise<void> {
  await page.getByRole("button", { name: /^Sign in with/ }).click();
  await page.getByRole("button", { name: new RegExp(`^${role}`) }).click();
  await expect(page.getByRole("button", { name: "Sign out" })).toBeVisible();
}
