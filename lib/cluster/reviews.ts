import { z } from "zod";
import type { Subject } from "@/lib/user";
import type { KubeClient } from "./client";
import { TERRAFORM } from "./cluster";

export interface Resource {
  group: string;
  resource: string;
  subresource?: string;
}

/** With no name it is about every object in the namespace, and with no namespace about all. */
export interface Question {
  verb: string;
  namespace?: string;
  name?: string;
  /** Another resource than the stacks, or a path that is no resource. */
  about?: Resource | { path: string } | undefined;
}

const accessAnswer = z.object({ status: z.object({ allowed: z.boolean().catch(false) }) });
const tokenAnswer = z.object({
  status: z.object({
    authenticated: z.literal(true),
    user: z.object({
      username: z.string().min(1),
      groups: z.array(z.string()).default([]),
      uid: z.string().optional(),
      extra: z.record(z.string(), z.array(z.string())).optional(),
    }),
  }),
});

/** Asks RBAC. A null subject is the owner of our own credentials. */
export async function reviewAccess(client: KubeClient, subject: Subject | null, question: Question): Promise<boolean> {
  const { about = { group: TERRAFORM.group, resource: TERRAFORM.plural }, ...rest } = question;
  const attributes = { ...about, ...rest };
  const spec = "path" in about ? { nonResourceAttributes: attributes } : { resourceAttributes: attributes };
  const answer = await (subject
    ? client.review("SubjectAccessReview", { ...subject, ...spec })
    : client.review("SelfSubjectAccessReview", spec));
  return accessAnswer.parse(answer).status.allowed;
}

export async function reviewToken(client: KubeClient, token: string): Promise<Subject | null> {
  const user = tokenAnswer.safeParse(await client.review("TokenReview", { token })).data?.status.user;
  if (!user) return null;
  const { username, ...rest } = user;
  return { user: username, ...rest };
}
