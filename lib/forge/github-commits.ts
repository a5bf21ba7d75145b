import { randomUUID } from "node:crypto";
import { z } from "zod";
import type { HostCommitter } from "@/lib/git/host-commit";
import { OBJECT_ID } from "@/lib/git/names";
import type { Api } from "./api";

const object = z.object({ sha: z.string().regex(OBJECT_ID) });

/** An App can have no key. GitHub signs for it, if the request names no author, committer or signature. */
export function appCommitter(api: Api): HostCommitter {
  return async ({ parent, message, files }) => {
    const base = parent === null ? undefined : await api.get(z.object({ tree: object }), `/git/commits/${parent}`);
    const tree = await api.send(object, "POST", "/git/trees", {
      base_tree: base?.tree.sha,
      tree: files.map(({ path, mode, text }) => ({
        ...{ path, mode, type: "blob" },
        ...(text === null ? { sha: null } : { content: text }),
      })),
    });
    const parents = parent === null ? [] : [parent];
    const { sha } = await api.send(object, "POST", "/git/commits", { message, tree: tree.sha, parents });
    // Neither a branch nor a tag, so no rule covers it, no workflow starts, and one that is left behind does no harm.
    const ref = `refs/countersign/${randomUUID()}`;
    await api.write("POST", "/git/refs", { ref, sha });
    return { id: sha, release: () => api.write("DELETE", `/git/${ref}`).catch(() => undefined) };
  };
}
