"use client";

import { html, parse } from "diff2html";
import { type ReactNode, useMemo } from "react";
import "./git-diff.css";
import { visible } from "./visible-text";

const LINE =
  '<tr class="{{type}}"><td class="number">{{{lineNumber}}}</td><td class="sign">{{{prefix}}}</td><td>{{{content}}}</td></tr>';

// diff2html escapes the text and marks changed words. Its own templates have no room for a phone or a dark page.
const TEMPLATES = {
  "generic-wrapper": "{{{content}}}",
  "line-by-line-file-diff": "<table><tbody>{{{diffs}}}</tbody></table>",
  "line-by-line-numbers": "<span>{{oldNumber}}</span><span>{{newNumber}}</span>",
  "generic-line": LINE,
  "generic-block-header": '<tr class="d2h-info"><td colspan="3">{{{blockHeader}}}</td></tr>',
  "generic-empty-diff": '<tr class="d2h-info"><td>No lines to show</td></tr>',
};

/** A unified patch, a box for each file. */
export function GitDiff({ patch }: { patch: string }): ReactNode {
  const files = useMemo(
    () =>
      parse(visible(patch.replaceAll("\r\n", "\n"))).map((file) => ({
        name: file.isDeleted ? file.oldName : file.newName,
        note: file.isNew ? "new" : file.isDeleted ? "removed" : null,
        table: html([file], { drawFileList: false, rawTemplates: TEMPLATES, maxLineLengthHighlight: 500 }),
      })),
    [patch],
  );
  return (
    <div className="flex min-w-0 flex-col gap-2">
      {files.map(({ name, note, table }) => (
        <div key={name} className="overflow-hidden rounded-md border bg-surface">
          <p className="border-b bg-sunken px-3 py-1.5 font-mono text-xs wrap-anywhere">
            {name} {note && <span className="text-muted">({note})</span>}
          </p>
          <div className="git-diff" dangerouslySetInnerHTML={{ __html: table }} />
        </div>
      ))}
    </div>
  );
}
