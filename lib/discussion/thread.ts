import type { z } from "zod";
import type { Person } from "@/lib/user";
import type * as schema from "./schema";

export interface Thread {
  id: string;
  /** The plan that it was opened on, and the UID of that plan's stack. */
  planId: string;
  uid: string;
  by: Person;
  createdAt: string;
  /** The change that it is about, as the plan page's fragment names it. Null for the plan as a whole. */
  address: string | null;
  /** What its subject was like: the change's mark, or the plan's digest. */
  likeness: string;
  resolved: { by: Person; at: string } | null;
}

export interface Comment {
  id: string;
  by: Person;
  at: string;
  /** Null once its author has removed it. */
  text: string | null;
  /** Its author's name for the request that posted it. */
  key?: string | undefined;
}

export type ThreadView = z.output<typeof schema.thread>;

export type DiscussionView = z.output<typeof schema.discussion>;
