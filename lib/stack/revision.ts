/** The commit or digest in a revision: `main@sha1:…`, `v1@sha256:…`, the older `main/…`, or the hash alone. */
export function hashIn(revision: string | null): string | null {
  return revision?.match(/(?:^|[:/])([0-9a-f]{40}|[0-9a-f]{64})$/)?.[1] ?? null;
}

/** For a source of any kind: a longer hash is an artifact's digest, or a commit that our mirrors can't hold. */
export function commitOf(revision: string | null): string | null {
  const hash = hashIn(revision);
  return hash?.length === 40 ? hash : null;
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
