import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { expect, test } from "vitest";

const ROOT = join(import.meta.dirname, "..");
const SOURCE_FOLDERS = ["app", "bin", "components", "deploy", "lib"];

const read = (file: string) => readFileSync(join(ROOT, file), "utf8");
const filesBelow = (folder: string) =>
  (readdirSync(join(ROOT, folder), { recursive: true }) as string[]).map((file) => join(folder, file));
const proseOf = (markdown: string) => markdown.replace(/^( *)```.*?^\1```$/gms, "");

const PAGES = [...readdirSync(ROOT), ...filesBelow("docs"), ...filesBelow("deploy")].filter((file) =>
  file.endsWith(".md"),
);
const MANUAL = PAGES.filter((page) => page.startsWith("docs/"));

/** As GitHub makes them: a heading that comes again gets a number. */
function anchorsOf(markdown: string): string[] {
  const slugs = [...proseOf(markdown).matchAll(/^#+ (.+)$/gm)].map(([, heading = ""]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
  return slugs.map((slug, at) => {
    const earlier = slugs.slice(0, at).filter((other) => other === slug).length;
    return earlier === 0 ? slug : `${slug}-${earlier}`;
  });
}

/** Each from the repository's root, with its anchor. */
function linksIn(page: string): string[] {
  const targets = [...proseOf(read(page)).matchAll(/\]\(([^)\s]+)\)/g)].map(([, target = ""]) => target);
  return targets
    .filter((target) => !/^[a-z]+:/.test(target))
    .map((target) => (target.startsWith("#") ? page + target : normalize(join(dirname(page), target))));
}

function leadsNowhere(link: string): boolean {
  const [file = "", anchor] = link.split("#");
  return !existsSync(join(ROOT, file)) || (anchor !== undefined && !anchorsOf(read(file)).includes(anchor));
}

const broken = (files: string[], linksOf: (file: string) => string[]) =>
  files.flatMap((file) =>
    linksOf(file)
      .filter(leadsNowhere)
      .map((link) => `${file}: ${link}`),
  );

test("anchors are made from headings, and not from comments in code", () => {
  const page = "# The runner's log\n```sh\n# a comment\n```\n## `clusters[]`\n## 2. Limits\n## 2. Limits\n";
  expect(anchorsOf(page)).toEqual(["the-runners-log", "clusters", "2-limits", "2-limits-1"]);
});

test("every link and picture leads to a file, and to a heading in it", () => {
  expect(broken(PAGES, linksIn)).toEqual([]);
});

test("every path of this repository that the manual names exists", () => {
  const named = /`((?:app|bench|bin|components|demo|deploy|docs|e2e|fixtures|lib|scripts)\/[\w./-]*(?:\/|\.\w+))`/g;
  const pathsIn = (page: string) => [...read(page).matchAll(named)].map(([, path = ""]) => path);
  expect(broken(PAGES, pathsIn)).toEqual([]);
});

test("every page that a message or a comment points to exists", () => {
  const sources = SOURCE_FOLDERS.flatMap(filesBelow).filter((file) => /(?<!\.test)\.(tsx?|ya?ml|txt|tpl)$/.test(file));
  const pagesIn = (file: string) => read(file).match(/(?<![\w/])docs\/[\w-]+\.md(#[\w-]+)?/g) ?? [];
  expect(broken(sources, pagesIn)).toEqual([]);
});

test("the manual stays within 20 pages and 28,000 words, as `wc -w` counts them", () => {
  expect(MANUAL.length).toBeLessThanOrEqual(20);
  expect(MANUAL.map(read).join("\n").match(/\S+/g)?.length).toBeLessThanOrEqual(28_000);
});

test("the README lists every page, and every picture is shown somewhere", () => {
  const indexed = linksIn("README.md").map((link) => link.split("#")[0]);
  expect(MANUAL.filter((page) => !indexed.includes(page))).toEqual([]);
  const shown = PAGES.flatMap(linksIn);
  expect(filesBelow("docs/images").filter((image) => !shown.includes(image))).toEqual([]);
});
