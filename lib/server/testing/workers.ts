import { planJobs } from "@/lib/archive/plan-jobs";

/** The worker threads' jobs, done in this thread. */
export const WORKERS = planJobs([]);
