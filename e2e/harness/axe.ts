import AxeBuilder from "@axe-core/playwright";
import type { Page } from "@playwright/test";

/** All that another colour scheme can change on a page that has passed the others. */
export const COLOUR_RULES = ["color-contrast", "link-in-text-block"];

/** What axe finds wrong, by its default rules or by `rules`. */
export async function violations(page: Page, rules?: string[]): Promise<string[]> {
  // Describing each element that passes would take longer than the checks.
  const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"] });
  const results = await (rules ? axe.withRules(rules) : axe).analyze();
  return results.violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 200)}`));
}
