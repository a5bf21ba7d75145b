import type { Api } from "./api";
import { STATUS_CONTEXT, type Host, type HostedPull } from "./host";

/** The calls that Gitea took over from GitHub unchanged. */
export function gitHubStyleWrites(api: Api): Pick<Host<HostedPull>, "edit" | "close" | "comment" | "setStatus"> {
  return {
    edit: (number, text) => api.write("PATCH", `/pulls/${number}`, text),
    close: (number) => api.write("PATCH", `/pulls/${number}`, { state: "closed" }),
    comment: (number, body) => api.write("POST", `/issues/${number}/comments`, { body }),
    setStatus: (commit, { state, description, url }) =>
      api.write("POST", `/statuses/${encodeURIComponent(commit)}`, {
        state,
        description,
        target_url: url,
        context: STATUS_CONTEXT,
      }),
  };
}
