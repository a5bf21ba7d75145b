import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { schema as published } from "@octokit/graphql-schema";
import { buildClientSchema, graphql, type IntrospectionQuery } from "graphql";
import { expect, test } from "vitest";
import { PROJECT_ROOT } from "@/e2e/harness/programs";
import { departures, type OpenApi } from "@/lib/forge/testing/description";
import { tourOfGitHub } from "@/lib/forge/testing/tour";
import { COMMITTER } from "@/lib/git/testing/origin";
import { checkProtection } from "./check";

/** The forge's and doctor's. */
const everyCall = () =>
  tourOfGitHub((config) => checkProtection({ config, committer: COMMITTER, branch: "main" }, "in-place", 30_000));

test.for(["api.github.com", "ghes-3.17"])("our requests and the stand-in's answers fit %s", async (name, { skip }) => {
  const file = join(PROJECT_ROOT, ".tools", "github-api", `${name}.json`);
  if (!existsSync(file)) skip("GitHub's API description not found; see docs/testing.md");
  const description = JSON.parse(readFileSync(file, "utf8")) as OpenApi;
  const rest = (await everyCall()).filter(({ call }) => call.path !== "/api/graphql");
  expect(departures(description, "/api/v3", rest)).toEqual([]);

  const { call, answer } = rest.find((one) => one.call.path.endsWith("/merge"))!;
  const wrong = [
    { call: { ...call, body: { merge_method: "fast-forward" } }, answer: { ...answer, body: { is_merged: true } } },
    { call: { ...call, method: "POST", path: `${call.path}/now` }, answer },
  ];
  expect(departures(description, "/api/v3", wrong)).toEqual(
    ["merge_method", "is_merged", "no such operation"].map((words) => expect.stringContaining(words)),
  );
});

test("GitHub's GraphQL schema takes our queries, and gives the stand-in's answers back unchanged", async () => {
  const schema = buildClientSchema(published.json as IntrospectionQuery);
  const exchanges = (await everyCall()).filter(({ call }) => call.path === "/api/graphql");
  expect(new Set(exchanges.map(({ call }) => /\w+(?=\()/.exec(call.body.query!)?.[0]))).toEqual(
    new Set(["Queue", "Join", "Leave", "BranchQueue"]),
  );
  for (const { call, answer } of exchanges) {
    const { query: source, variables: variableValues } = call.body as object as {
      query: string;
      variables: Record<string, unknown>;
    };
    const rootValue = (answer.body as { data: object }).data;
    expect(await graphql({ schema, source, variableValues, rootValue })).toEqual(answer.body);
  }
});
