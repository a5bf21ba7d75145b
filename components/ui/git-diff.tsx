"use client";

import { type Diff2HtmlConfig, html, parse } from "diff2html";
import { type ReactNode, useMemo } from "react";
import "./git-diff.css";
import { visible } from "./visible-text";

type Template = (parts: Record<string, string | number>) => string;

// diff2html escapes the text and marks changed words. Its own templates have no room for a phone or a dark page.
// Ours are functions, since compiling a template takes `eval`, which the content security policy forbids.
const TEMPLATES: Record<string, Template> = {
  "generic-wrapper": ({ content }) => `${content}`,
  "line-by-line-file-diff": ({ diffs }) => `<table><tbody>${diffs}</tbody></table>`,
  "line-by-line-numbers": ({ oldNumber, newNumber }) => `<span>${oldNumber}</span><span>${newNumber}</span>`,
  "generic-line": ({ type, lineNumber, prefix, content }) =>
    `<tr class="${type}"><td class="number">${lineNumber}</td><td class="sign">${prefix}</td><td>${content}</td></tr>`,
  "generic-block-header": ({ blockHeader }) => `<tr class="d2h-info"><td colspan="3">${blockHeader}</td></tr>`,
};

const OPTIONS: Diff2HtmlConfig = {
  drawFileList: false,
  maxLineLengthHighlight: 500,
  compiledTemplates: Object.fromEntries(Object.entries(TEMPLATES).map(([name, render]) => [name, { render }])),
};

/** A unified patch, a box for each file. */
export function GitDiff({ patch }: { patch: string }): ReactNode {
  const files = useMemo(
    () =>
      parse(visible(patch.replaceAll("\r\n", "\n"))).map((file) => ({
        name: file.isDeleted ? file.oldName : file.newName,
        note: file.isNew ? "new" : file.isDeleted ? "removed" : null,
        table: html([file], OPTIONS),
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
