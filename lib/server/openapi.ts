import { z } from "zod";
import { auditQuery, exportQuery } from "@/lib/audit/query";
import { commentInput, threadInput } from "@/lib/discussion/input";
import { STACK_ACTIONS } from "@/lib/stack/actions";
import { searchQuery, stackQuery, workspaceQuery } from "@/lib/stack/filter";
import { approvalInput, rejectionInput, setUpInput, withdrawalInput } from "./api-schemas";
import { batchInput } from "./batch-schemas";

interface Operation {
  method: "get" | "post" | "delete";
  path: string;
  summary: string;
  query?: z.ZodObject;
  body?: z.ZodType;
}

const STACK = "/stacks/{cluster}/{namespace}/{name}";
const THREAD = "/plans/{id}/threads/{thread}";

/** The routes that scripts may rely on. Those that only our own pages use are left out. */
const OPERATIONS: Operation[] = [
  { method: "get", path: "/stacks", summary: "List the stacks that you may see", query: stackQuery },
  { method: "get", path: STACK, summary: "Read a stack" },
  { method: "get", path: `${STACK}/troubles`, summary: "Read a stack's failure, lock, drift and events" },
  { method: "get", path: `${STACK}/previews`, summary: "List the plans of its open pull requests" },
  { method: "get", path: `${STACK}/logs`, summary: "List the runs whose log is kept" },
  { method: "get", path: `${STACK}/logs/{run}`, summary: "Read a run's log" },
  { method: "get", path: `${STACK}/actions/{action}`, summary: "Preview an action's change to Git" },
  { method: "post", path: `${STACK}/actions/{action}`, summary: "Take an action, as a change to Git" },
  {
    method: "post",
    path: "/set-up",
    summary: "Set up stacks for review, in one change for each repository",
    body: setUpInput,
  },
  { method: "get", path: "/plans/{id}", summary: "Read a plan, masked" },
  { method: "post", path: "/plans/{id}/approvals", summary: "Approve a plan", body: approvalInput },
  {
    method: "post",
    path: "/approvals",
    summary: "Approve many plans, in one change for each repository",
    body: batchInput,
  },
  { method: "get", path: "/plans/{id}/approval", summary: "Read a plan's standing, approval and timeline" },
  { method: "delete", path: "/plans/{id}/approval", summary: "Withdraw the approval", body: withdrawalInput },
  { method: "get", path: "/plans/{id}/approval/preview", summary: "Preview the approval's change to Git" },
  { method: "get", path: "/plans/{id}/approval/rules", summary: "Read what the rules and policies still ask for" },
  { method: "delete", path: "/plans/{id}/approval/vote", summary: "Take back your vote", body: withdrawalInput },
  { method: "post", path: "/plans/{id}/approval/release", summary: "Propose a declined release again" },
  { method: "post", path: "/plans/{id}/rejection", summary: "Reject a plan", body: rejectionInput },
  { method: "delete", path: "/plans/{id}/rejection", summary: "Reopen a rejected plan" },
  { method: "get", path: "/plans/{id}/threads", summary: "Read a plan's discussion" },
  { method: "post", path: "/plans/{id}/threads", summary: "Comment on a plan or a resource", body: threadInput },
  { method: "post", path: `${THREAD}/comments`, summary: "Reply", body: commentInput },
  { method: "delete", path: `${THREAD}/comments/{comment}`, summary: "Remove your comment" },
  { method: "post", path: `${THREAD}/resolution`, summary: "Resolve a thread" },
  { method: "delete", path: `${THREAD}/resolution`, summary: "Reopen a thread" },
  { method: "get", path: "/audit", summary: "Search the audit trail", query: auditQuery },
  { method: "get", path: "/audit/export", summary: "Export the audit trail", query: exportQuery },
  {
    method: "get",
    path: "/workspaces",
    summary: "List the workspaces of HashiCorp's operator that you may see",
    query: workspaceQuery,
  },
  { method: "get", path: "/search", summary: "Find stacks by name, and resources by address", query: searchQuery },
  { method: "get", path: "/events", summary: "Follow which stacks change, as server-sent events" },
];

const inputSchema = (schema: z.ZodType): object => z.toJSONSchema(schema, { io: "input" });

function describe({ path, summary, query, body }: Operation): object {
  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({
    name,
    in: "path",
    required: true,
    schema: { type: "string", ...(name === "action" && { enum: STACK_ACTIONS }) },
  }));
  const inQuery = Object.entries(query?.shape ?? {}).map(([name, schema]) => ({
    name,
    in: "query",
    schema: inputSchema(schema),
  }));
  return {
    summary,
    parameters: [...inPath, ...inQuery],
    ...(body && { requestBody: { content: { "application/json": { schema: inputSchema(body) } } } }),
    responses: {
      200: { description: "Done" },
      default: { description: "An RFC 9457 problem document", content: { "application/problem+json": {} } },
    },
  };
}

export function openApiDocument(url: string): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const operation of OPERATIONS)
    (paths[`/api/v1${operation.path}`] ??= {})[operation.method] = describe(operation);
  return {
    openapi: "3.1.0",
    info: { title: "Countersign", version: "1" },
    servers: [{ url }],
    security: [{ kubernetesToken: [] }],
    components: { securitySchemes: { kubernetesToken: { type: "http", scheme: "bearer" } } },
    paths,
  };
}
