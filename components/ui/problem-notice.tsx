import type { ReactNode } from "react";
import type { Problem } from "@/lib/outcome";
import type { Tone } from "./badge";
import { Notice } from "./notice";
import { Snippet } from "./snippet";
import { VisibleText } from "./visible-text";

interface ProblemNoticeProps {
  problem: Problem;
  title?: string;
  tone?: Tone;
  children?: ReactNode;
}

export function ProblemNotice({ problem, title, tone = "warn", children }: ProblemNoticeProps): ReactNode {
  return (
    <Notice tone={tone} title={title} role={tone === "danger" ? "alert" : undefined}>
      <p>
        <VisibleText text={problem.detail} />
      </p>
      {problem.snippet && <Snippet {...problem.snippet} />}
      {children}
    </Notice>
  );
}
