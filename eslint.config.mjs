import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import tseslint from "typescript-eslint";

const TESTS = ["**/*.test.{ts,tsx}", "**/testing/**", "e2e/**"];
const ADAPTERS = ["cluster", "git", "forge", "store", "auth", "config", "policy", "notify"];
const lib = (...folders) => folders.map((folder) => `@/lib/${folder}/*`);
const ABOVE_LIB = ["@/app/*", "@/components/*", "@/bin/*", "@/demo/*"];
const OUTSIDE_WORLD = ["node:fs", "node:fs/*", "node:child_process", "node:http", "node:https", "node:net"];

/** Imports run one way. Types may be named from anywhere, since they leave no code behind. */
function mayNotImport(files, group) {
  const patterns = [
    { group, allowTypeImports: true, message: "Imports run one way: see docs/architecture.md." },
    { regex: `^(\\.\\./)+(lib|server|approval|${ADAPTERS.join("|")})/`, message: "Import other layers as @/…." },
  ];
  return { files, ignores: TESTS, rules: { "@typescript-eslint/no-restricted-imports": ["error", { patterns }] } };
}

export default tseslint.config(
  { ignores: [".next", "dist", ".tools", "test-results", "next-env.d.ts"] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { files: ["**/*.mjs"], rules: { "no-undef": "off" } },
  { files: ["{app,components}/**"], ...reactHooks.configs.flat.recommended },
  { rules: { "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true, argsIgnorePattern: "^_" }] } },
  {
    files: ["{app,bench,bin,components,demo,lib}/**/*.{ts,tsx}"],
    ignores: [...TESTS, "lib/config/*.ts"],
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
  { files: TESTS, rules: { "@typescript-eslint/no-explicit-any": "off" } },
  mayNotImport(
    ["lib/{plan,stack,manifest,rules}/**"],
    [...ABOVE_LIB, ...lib("server", "approval", ...ADAPTERS), ...OUTSIDE_WORLD],
  ),
  mayNotImport([`lib/{${ADAPTERS.join(",")}}/**`], [...ABOVE_LIB, ...lib("server", "approval")]),
  mayNotImport(["lib/{approval,audit,discussion,guard}/**"], [...ABOVE_LIB, ...lib("server")]),
  mayNotImport(["lib/server/**"], ABOVE_LIB),
  mayNotImport(["components/**"], ["@/app/*", "@/bin/*", "@/demo/*", ...lib("server", "approval", ...ADAPTERS)]),
  mayNotImport(["app/**"], ["@/bin/*", "@/demo/*", ...lib("approval", ...ADAPTERS)]),
  {
    files: ["demo/**"],
    rules: {
      "no-restricted-imports": ["error", { patterns: ["@/lib/*", "@/app/*", "@/components/*", "**/../lib/*"] }],
    },
  },
);
