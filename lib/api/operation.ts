import { z } from "zod";
import type { ProblemCode } from "@/lib/outcome";
import { STACK_ACTIONS } from "@/lib/stack/actions";

export const API_ROOT = "/api/v1";

/** A name means the same in every path. */
export const pathParameters = z.object({
  cluster: z.string().describe("The cluster's name in Countersign's configuration"),
  namespace: z.string(),
  name: z.string().describe("The Terraform object's name"),
  action: z.enum(STACK_ACTIONS),
  change: z.string().describe("The id of a change to Git"),
  run: z.string().describe("A run's id"),
  id: z.string().describe("A plan id"),
  thread: z.string().describe("A thread's id"),
  comment: z.string().describe("A comment's id"),
});

/** All that is promised of a route. Its handler is checked by this, and the OpenAPI document is made from it. */
export interface Operation {
  /** The `operationId`. */
  id: string;
  method: "GET" | "POST" | "DELETE";
  /** Below `API_ROOT`. */
  path: string;
  summary: string;
  description?: string;
  query?: z.ZodObject;
  body?: z.ZodObject;
  /** The answer's JSON, or the media types of an answer that is no JSON. */
  response: z.ZodType | readonly string[];
  /** Besides those that follow from its method and inputs. */
  refusals?: readonly ProblemCode[];
  /** `anyone` needs no token. `pages` serves only our own pages, and is not promised. */
  audience?: "anyone" | "pages";
  /** For a write that any reader may make. Every other one needs groups that were read in the last minutes. */
  takesStaleGroups?: true;
}

export function operation<const Declared extends Operation>(declared: Declared): Declared {
  return declared;
}

type NamesIn<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | NamesIn<Rest> : never;
type PathValues = z.output<typeof pathParameters>;
type Parsed<Schema> = Schema extends z.ZodType ? z.output<Schema> : never;

export interface InputOf<Op extends Operation> {
  params: Pick<PathValues, NamesIn<Op["path"]> & keyof PathValues>;
  query: Parsed<Op["query"]>;
  body: Parsed<Op["body"]>;
}

export interface Attachment {
  name: string;
  mediaType: string;
  content: string | ReadableStream<Uint8Array>;
}

export type AnswerOf<Op extends Operation> = Op["response"] extends z.ZodType ? Parsed<Op["response"]> : Attachment;

export function pathSchemaOf({ path }: Pick<Operation, "path">): z.ZodObject {
  const names = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => [name, true]);
  return pathParameters.pick(Object.fromEntries(names));
}

export function refusalsOf(op: Operation): ProblemCode[] {
  const isWrite = op.method !== "GET";
  const implied: (ProblemCode | false)[] = [
    (isWrite || op.query !== undefined) && "invalid",
    op.audience !== "anyone" && "unauthenticated",
    isWrite && "forbidden",
    op.path.includes("{") && "not-found",
    isWrite && "too-slow",
    isWrite && "too-large",
    "too-many",
    "internal",
    "unavailable",
  ];
  return [...new Set([...implied.filter((code) => code !== false), ...(op.refusals ?? [])])];
}

export const EXPORT_TYPES = { csv: "text/csv", jsonl: "application/jsonl" };
