import { z } from "zod";
import { configSchema } from "./schema";

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** What editors and Helm check a configuration against. Checks over several settings are only in the loader. */
export function configJsonSchema(): JsonSchema {
  const schema = configSchema({ secret: () => "", path: (relative) => relative });
  return {
    title: "Countersign's configuration",
    ...z.toJSONSchema(schema, { io: "input", target: "draft-7" }),
  };
}

const formsOf = (schema: JsonSchema): JsonSchema[] => (schema.anyOf ?? schema.oneOf)?.flatMap(formsOf) ?? [schema];
const isSchema = (value: unknown): value is JsonSchema => typeof value === "object" && value !== null;

/** Every key with its schema. In a path, `[]` stands for any entry of a list. */
export function settingsOf(schema: JsonSchema, above: string[] = []): { path: string[]; schema: JsonSchema }[] {
  return formsOf(schema).flatMap(({ properties = {}, items }) => [
    ...Object.entries(properties).flatMap(([key, child]) =>
      isSchema(child) ? [{ path: [...above, key], schema: child }, ...settingsOf(child, [...above, key])] : [],
    ),
    ...(isSchema(items) ? settingsOf(items, [...above, "[]"]) : []),
  ]);
}
