import pLimit from "p-limit";
import { listen, type Listener } from "@/demo/listen";
import { close, merge, openBranches, readProposal } from "./branches";
import { listView, noticeView, proposalPath, proposalView } from "./merge-views";
import { readForm, sendPage } from "./page";

export interface MergePageOptions {
  /** The path of a bare repository. */
  repository: string;
  /** Countersign's address. */
  home: string;
  preferredPort?: number;
}

/** Stands in for a forge's pull request page, at `/merge?branch=…`. */
export async function startMergePage({ repository, home, preferredPort }: MergePageOptions): Promise<Listener> {
  const oneAtATime = pLimit(1);
  const listener = await listen(async (request, response) => {
    const notice = (status: number, title: string, text: string): void =>
      sendPage(response, status, noticeView(home, title, text));

    // Nobody signs in here, so another site must be able neither to read by a rebound name nor to post.
    const isPost = request.method === "POST";
    if (`http://${request.headers.host}` !== listener.url || (isPost && request.headers.origin !== listener.url)) {
      return notice(403, "Refused", `Use this page at ${listener.url}, and its own buttons.`);
    }

    const url = new URL(request.url ?? "/", listener.url);
    if (url.pathname === "/") return sendPage(response, 200, listView(home, await openBranches(repository)));
    if (url.pathname !== "/merge") return notice(404, "No such page", "Check the address.");
    const form = await readForm(request);

    await oneAtATime(async () => {
      const proposal = await readProposal(repository, url.searchParams.get("branch") ?? "");
      if (!proposal) return notice(404, "No such branch", "It was closed, or removed after its merge.");
      const show = (status: number, problem?: string): void =>
        sendPage(response, status, proposalView(home, proposal, problem));
      if (!isPost || proposal.isMerged) return show(200);
      if (form.get("head") !== proposal.head)
        return show(409, "The branch has changed since you opened it. Read it again.");

      if (form.get("action") === "close") {
        await close(repository, proposal);
        return notice(200, "Closed", "The branch is deleted, and nothing was merged.");
      }
      if (form.get("action") !== "merge") return show(400, "Choose Merge or Close.");
      if (!(await merge(repository, proposal))) {
        return show(409, "The branch conflicts with main. Countersign rebuilds its own branches: reload in a moment.");
      }
      response.writeHead(303, { location: proposalPath(proposal.branch) }).end();
    });
  }, preferredPort);
  return listener;
}
