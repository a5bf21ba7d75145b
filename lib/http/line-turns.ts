import type { ServerResponse } from "node:http";

/** A reader who takes longer must not keep the others waiting. */
export const TURN_MS = 10_000;
const LINES = /^\/api\/v1\/plans\/([^/]+)\/(text|lines)$/;

/**
 * One line can be as long as its plan, and an answer is in memory until it is sent. So those who ask for a plan's text,
 * or unfold its lines, take turns. A short answer is sent at once, and holds up nobody.
 */
export class LineTurns {
  /** By plan: the end of the last turn that was asked for. */
  private readonly last = new Map<string, Promise<void>>();

  /** The turn lasts until `response` closes. */
  async wait({ pathname, searchParams }: URL, response: Pick<ServerResponse, "destroyed" | "once">): Promise<void> {
    const [, plan, part] = LINES.exec(unescape(pathname)) ?? [];
    if (plan === undefined || (part === "lines" && !searchParams.get("unfold"))) return;
    const before = this.last.get(plan);
    let pass = (): void => {};
    const own = new Promise<void>((resolve) => (pass = resolve));
    this.last.set(plan, own);
    await before;
    const leave = (): void => {
      clearTimeout(timer);
      if (this.last.get(plan) === own) this.last.delete(plan);
      pass();
    };
    const timer = setTimeout(leave, TURN_MS).unref();
    if (response.destroyed) leave();
    else response.once("close", leave);
  }
}
