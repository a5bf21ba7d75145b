import type { Proposal } from "./branches";
import { markup, page, type Html } from "./page";

/** `home` is Countersign's address. */
function frame(home: string, title: string, body: Html): string {
  const header = markup`<span><strong>Merge page</strong> <span class="muted">A stand-in for your Git host</span></span>
    <span class="row"><a href="/">Open branches</a><a href="${home}">Countersign</a></span>`;
  return page(title, header, body);
}

export function proposalPath(branch: string): string {
  return `/merge?${new URLSearchParams({ branch })}`;
}

export function noticeView(home: string, title: string, text: string): string {
  return frame(home, title, markup`<p>${text}</p><p><a href="${home}">Back to Countersign</a></p>`);
}

export function listView(home: string, branches: string[]): string {
  const items = branches.map((branch) => markup`<a class="card padded" href="${proposalPath(branch)}">${branch}</a>`);
  const empty = markup`<p>Nothing waits to be merged. Approve a plan in Countersign, and its branch shows up here.</p>`;
  return frame(home, "Open branches", markup`${items.length > 0 ? items : empty}`);
}

export function proposalView(home: string, proposal: Proposal, problem = ""): string {
  const { branch, head, isMerged, author, subject, body, diff } = proposal;
  const back = permalinkIn(body, home) ?? home;
  const actions = isMerged
    ? markup`<div class="card padded row good">
        <p role="status"><strong>Merged.</strong> Flux picks it up in a moment.</p>
        <a class="button primary" href="${back}">Back to Countersign</a>
      </div>`
    : markup`<form method="post" class="card padded row">
        <p>Merging makes a real commit on <code>main</code>, which the stand-in cluster follows.</p>
        <input type="hidden" name="head" value="${head}">
        <button name="action" value="merge" class="primary">Merge</button>
        <button name="action" value="close">Close</button>
      </form>`;

  return frame(
    home,
    subject,
    markup`<p class="muted">By ${author}, from <code>${branch}</code> into <code>main</code></p>
      ${problem !== "" && markup`<p role="alert" class="card padded bad">${problem}</p>`}
      ${actions}
      ${diff
        .split(/^diff --git /m)
        .slice(1)
        .map(fileView)}
      ${body !== "" && markup`<section class="card"><h2>Commit message</h2><pre class="padded">${body}</pre></section>`}`,
  );
}

function permalinkIn(message: string, home: string): string | undefined {
  return message.split(/\s+/).findLast((word) => word.startsWith(`${home}/plans/`));
}

function fileView(section: string): Html {
  const [names = "", ...lines] = section.trimEnd().split("\n");
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
  const rows = lines.slice(Math.max(firstHunk, 0)).map((line) => {
    if (line.startsWith("+")) return markup`<ins>${line}</ins>`;
    if (line.startsWith("-")) return markup`<del>${line}</del>`;
    return markup`<span class="${line.startsWith("@@") && "muted"}">${line}</span>`;
  });
  return markup`<section class="card"><h2><code>${names.replace(/^.* b\//, "")}</code></h2><pre>${rows}</pre></section>`;
}
