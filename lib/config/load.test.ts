import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test, vi } from "vitest";
import { loadConfig } from "./load";

const folder = mkdtempSync(join(tmpdir(), "countersign-config-"));
afterAll(() => rmSync(folder, { recursive: true }));
writeFileSync(join(folder, "session"), `${"s".repeat(32)}\n`);
vi.stubEnv("CLIENT_SECRET", "client");

const GOOD = `url: https://countersign.example.com/
auth:
  sessionSecret: { file: session }
  oidc:
    issuer: https://id.example.com
    clientId: countersign
    clientSecret: { env: CLIENT_SECRET }
clusters:
  - name: prod
    kubeconfig: prod.yaml
`;

function load(content) {
  const file = join(folder, "config.yaml");
  writeFileSync(file, content);
  return loadConfig(file);
}

test.each([
  ["as written", GOOD],
  ["with CRLF and a byte order mark", `\ufeff${GOOD.replaceAll("\n", "\r\n")}`],
  ["in UTF-16", Buffer.from(`\ufeff${GOOD}`, "utf16le")],
])("a file %s is read, with its secrets, and paths from its own folder", (_, content) => {
  expect(load(content)).toMatchObject({
    value: {
      url: "https://countersign.example.com",
      auth: { sessionSecret: "s".repeat(32), oidc: { clientSecret: "client" } },
      clusters: [{ kubeconfig: join(folder, "prod.yaml"), readSecrets: false }],
    },
  });
});

const repository = (lines) => `${GOOD}repositories:\n  - ${lines}\n`;
test.each([
  [`${GOOD}    namespace: a\n`, ":11: clusters.0.namespace: there is no such setting"],
  [GOOD.replace("    clientId: countersign\n", ""), ":4: auth.oidc.clientId: this setting is required"],
  [GOOD.replace("CLIENT_SECRET", "NOT_SET"), ":7: auth.oidc.clientSecret: the environment variable NOT_SET is not set"],
  [GOOD.replace("{ env: CLIENT_SECRET }", "CANARY"), ":7: auth.oidc.clientSecret: give a secret as"],
  [GOOD.replace(".com/", ".com/tools"), ":1: url: give an origin"],
  [`${GOOD}  - name: prod\n`, ':11: clusters.1.name: "prod" is used twice'],
  [
    repository("{ url: 'https://a:CANARY@git.example.com/a/b', forge: git }"),
    ":12: repositories.0.url: take the credential",
  ],
  [
    repository("{ url: 'https://github.com/a/b', forge: github }"),
    ":12: repositories.0.token: pull requests need a token",
  ],
  [`${GOOD}\tnotice: CANARY\n`, ":11: this is not valid YAML"],
  ["", ":1: url: this setting is required"],
])("a fault is named with its line and key (%#)", (content, fault) => {
  const loaded = load(content);
  const detail = loaded.ok ? "" : loaded.problem.detail;
  expect(detail).toContain(fault);
  expect(detail).not.toContain("CANARY");
});

test("the manual's example is valid", () => {
  for (const name of ["SESSION_SECRET", "OIDC_CLIENT_SECRET", "GITHUB_TOKEN"]) vi.stubEnv(name, "s".repeat(32));
  const manual = readFileSync(join(import.meta.dirname, "../../docs/install.md"), "utf8");
  expect(load(/```yaml\n(url:[^`]*)```/.exec(manual)?.[1])).toMatchObject({ ok: true });
});
