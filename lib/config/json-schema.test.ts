import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import addFormats from "ajv-formats";
import { format, resolveConfig } from "prettier";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { configJsonSchema, settingsOf } from "./json-schema";
import { configSchema } from "./schema";

const root = join(import.meta.dirname, "../..");
const schema = configJsonSchema();
const read = (path: string) => readFileSync(join(root, path), "utf8");

test("the schema that ships is current (renew it with `npx vitest run lib/config/json-schema -u`)", async () => {
  const filepath = join(root, "deploy/config.schema.json");
  const text = await format(JSON.stringify(schema, null, 2), { ...(await resolveConfig(filepath)), filepath });
  await expect(text).toMatchFileSnapshot(filepath);
});

test("every key has a description, and a place in the manual", () => {
  const settings = settingsOf(schema);
  expect(settings.filter(({ schema }) => !schema.description).map(({ path }) => path.join("."))).toEqual([]);

  const overview = read("docs/configuration.md");
  const linked = [...overview.matchAll(/\]\(([\w-]+\.md)/g)].map(([, page]) => read(`docs/${page}`));
  const code = [overview, ...linked].join("\n").match(/```.*?```|`.*?`/gs)!;
  const words = new Set(code.join(" ").split(/[^\w$]+/));
  expect(settings.filter(({ path }) => !words.has(path.at(-1)!)).map(({ path }) => path.join("."))).toEqual([]);
});

const secret = { env: "SECRET" };
const BASE = {
  url: "https://countersign.example.com",
  auth: { sessionSecret: secret, github: { clientId: "a", clientSecret: secret, organizations: ["acme"] } },
  clusters: [{ name: "Prod" }],
};
const validate = addFormats(new Ajv({ strict: true })).compile(schema);
/** A secret that is long enough for a key, and that can pass for an address. */
const loader = configSchema({ path: String, secret: () => "https://hooks.example.com/0123456789" });

/** What only the loader checks, over several settings or in a secret, is left aside: an example is only a part. */
function verdicts(part: object) {
  const settings = { ...BASE, ...part };
  const faults = loader.safeParse(settings).error?.issues.filter(({ code }) => code !== "custom") ?? [];
  return { schema: validate(settings), loader: faults.length === 0 };
}

const examples = ["README.md", ...readdirSync(join(root, "docs")).map((name) => `docs/${name}`)]
  .filter((page) => page.endsWith(".md"))
  .flatMap((page) => [...read(page).matchAll(/^```yaml\n(.*?)^```/gms)].map(([, yaml]) => ({ page, yaml: yaml! })))
  .filter(({ yaml }) => {
    const keys = [...yaml.matchAll(/^(\w+):/gm)].map(([, key]) => key!);
    return keys.length > 0 && keys.every((key) => key in schema.properties!);
  });

test("the schema and the loader both take the manual's examples", () => {
  expect(examples.length).toBeGreaterThan(10);
  for (const { page, yaml } of examples) {
    expect(verdicts(parse(yaml)), `${page}\n${yaml}`).toEqual({ schema: true, loader: true });
  }
});

test.each([
  { listen: { prot: 80 } },
  { listen: { port: "80" } },
  { listen: { port: 65536 } },
  { clusters: [] },
  { clusters: [{ name: "a b" }] },
  { repositories: [{ url: "a" }] },
  { repositories: [{ url: "a", forge: "github", token: "in the file" }] },
  { notifications: [{ name: "a", type: "webhook", url: secret }] },
  { rules: [{ name: "a", expireAfter: "1w" }] },
])("both refuse %j", (part) => {
  expect(verdicts(part)).toEqual({ schema: false, loader: false });
});
