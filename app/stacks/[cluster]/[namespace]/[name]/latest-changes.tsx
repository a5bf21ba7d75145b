import Link from "next/link";
import type { ReactNode } from "react";
import { pageUser } from "@/app/_lib/page";
import { server } from "@/app/_lib/server";
import { Card } from "@/components/ui/card";
import { Section } from "@/components/ui/page";
import { ProblemNotice } from "@/components/ui/problem-notice";
import { Prose } from "@/components/ui/visible-text";
import type { StackRef } from "@/lib/stack/ref";

/** Leads to each change's page, which has the other stacks that it reaches. */
export async function LatestChanges({ stack }: { stack: StackRef }): Promise<ReactNode> {
  const latest = await server().changes.latestOf(await pageUser(), stack);
  if (latest.ok && latest.value.length === 0) return null;
  return (
    <Section title="Latest changes to its code">
      {latest.ok ? (
        <Card>
          <ul className="divide-y">
            {latest.value.map(({ path, label, title }) => (
              <li key={path} className="px-3 py-2 wrap-anywhere">
                <Link href={path} prefetch={false} className="link">
                  <Prose text={title || label} />
                </Link>
                <p className="text-xs text-muted">{label}</p>
              </li>
            ))}
          </ul>
        </Card>
      ) : (
        <ProblemNotice title="They could not be read" problem={latest.problem} />
      )}
    </Section>
  );
}
