import { Ajv } from "ajv";
import type { Exchange } from "./stand-in";

type Json = Record<string, unknown>;
type Content = { content?: Record<string, { schema?: Json }> };
interface Operation {
  parameters?: Json[];
  requestBody?: Content;
  responses: Record<string, Content>;
}
export interface OpenApi {
  paths: Record<string, Record<string, Operation | undefined>>;
}

/** A field that the description lacks is a fault. One that it requires may be left out of an answer. */
function tightened(document: OpenApi, node: unknown, isAnswer: boolean, value: unknown): Json {
  const schema = resolved(document, node) as Json & { properties?: Json };
  const { type, properties, items, nullable, required, enum: values } = schema;
  if (value === null && nullable) return {};
  const tighten = (part: unknown, within: unknown): Json => tightened(document, part, isAnswer, within);
  const choices = (schema.oneOf ?? schema.anyOf) as Json[] | undefined;
  if (choices && !properties) return { anyOf: choices.map((choice) => tighten(choice, value)) };
  if (schema.allOf) {
    const parts = (schema.allOf as Json[]).map((part) => resolved(document, part) as { properties?: Json });
    return tighten({ type: "object", properties: Object.assign({}, ...parts.map((part) => part.properties)) }, value);
  }
  // Only as deep as the value goes: whole schemas are huge, and some are circular.
  const fields = Object.entries(value && typeof value === "object" ? value : {});
  return {
    ...(type !== undefined && { type }),
    ...(values !== undefined && { enum: values }),
    ...(items !== undefined && fields.length > 0 && { items: fields.map(([, one]) => tighten(items, one)) }),
    ...(properties && {
      additionalProperties: false,
      required: isAnswer ? [] : (required ?? []),
      properties: Object.fromEntries(
        fields.filter(([name]) => name in properties).map(([name, one]) => [name, tighten(properties[name], one)]),
      ),
    }),
  };
}

function resolved(document: OpenApi, node: unknown): unknown {
  const { $ref } = node as { $ref?: string };
  const target = $ref
    ?.split("/")
    .slice(1)
    .reduce<unknown>((parent, key) => (parent as Json)[key], document);
  return $ref ? resolved(document, target) : node;
}

/** Of the templates that fit, the one with the fewest variables. GitHub's `{ref}` can hold slashes. */
function operationOf({ paths }: OpenApi, method: string, path: string): Operation | undefined {
  const patternOf = (template: string): RegExp =>
    new RegExp(`^${template.replace(/\{ref\}$/, "(heads|countersign)/.+").replace(/\{[^}]+\}/g, "[^/]+")}$`);
  const fitting = Object.keys(paths).filter((template) => paths[template]?.[method] && patternOf(template).test(path));
  const [best] = fitting.sort((a, b) => a.split("{").length - b.split("{").length);
  return best === undefined ? undefined : paths[best]?.[method];
}

/** Where requests, and the answers that are no errors, depart from an OpenAPI 3 description. Paths lose `prefix`. */
export function departures(document: OpenApi, prefix: string, exchanges: Exchange[]): string[] {
  const ajv = new Ajv({ strict: false, allErrors: true });
  const faultsOf = (what: string, holder: Content | undefined, value: unknown): string[] => {
    if (holder && value === undefined && !(resolved(document, holder) as Content).content) return [];
    const schema = holder && (resolved(document, holder) as Content).content?.["application/json"]?.schema;
    if (!schema) return [`${what} is not described`];
    if (ajv.validate(tightened(document, schema, what === "answer", value), value)) return [];
    return ajv.errors!.map(
      ({ instancePath, message, params }) => `${what}${instancePath} ${message} ${JSON.stringify(params)}`,
    );
  };
  const found = exchanges.flatMap(({ call: { method, path, query, body }, answer }) => {
    const operation = operationOf(document, method.toLowerCase(), path.slice(prefix.length));
    const parameters = (operation?.parameters ?? []).map(
      (one) => resolved(document, one) as { name: string; schema?: Json },
    );
    const faults = operation
      ? [
          ...[...query].flatMap(([name, value]) => {
            const known = parameters.find((one) => one.name === name);
            const isAllowed = known && ((known.schema?.enum as string[] | undefined)?.includes(value) ?? true);
            return isAllowed ? [] : `the query has ${name}=${value}`;
          }),
          ...(Object.keys(body).length > 0 ? faultsOf("request", operation.requestBody, body) : []),
          ...(answer.status < 300 ? faultsOf("answer", operation.responses[answer.status], answer.body) : []),
        ]
      : ["no such operation"];
    return faults.map((fault) => `${method} ${path}: ${fault}`);
  });
  return [...new Set(found)];
}
