/** The commit in a Git source's revision: `main@sha1:…`, `sha1:…`, or the older `main/…`. */
export function commitOf(revision: string | null): string | null {
  return revision?.match(/(?:^|[:/])([0-9a-f]{40})$/)?.[1] ?? null;
}

/** `main@b8e362c`, for people. */
export function shortRevision(revision: string): string {
  return revision.replace(/(?:sha\d+:)?([0-9a-f]{7})[0-9a-f]{33,}$/, "$1");
}

/** A plan's name ends in the start of its revision's hash. */
export function namesRevision(planName: string, revision: string | null): boolean {
  const [start, hash] = [planName, revision ?? ""].map((text) => /[0-9a-f]+$/.exec(text)?.[0]);
  return start !== undefined && hash !== undefined && hash.startsWith(start);
}
