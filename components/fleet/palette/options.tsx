import type { ReactNode } from "react";
import { PAGES } from "@/components/fleet/places";
import { RunBadge } from "@/components/fleet/workspace-badges";
import { StateBadge } from "@/components/stack/state-badge";
import { StackName } from "@/components/stack/stack-name";
import { Time } from "@/components/ui/time";
import { Prose, VisibleText } from "@/components/ui/visible-text";
import { hashOf } from "@/lib/plan/review/entry";
import type { Found, ResourceHit } from "@/lib/fleet/search";
import { stackKey, stackPath } from "@/lib/stack/ref";
import { workspacePath } from "@/lib/workspace/workspace";

export interface Option {
  id: string;
  href: string;
  label: ReactNode;
  aside?: ReactNode;
}

export interface OptionGroup {
  title: string;
  options: Option[];
}

function resourceOption({ stack, address, plan }: ResourceHit): Option {
  return {
    id: `${stackKey(stack)} ${address}`,
    href: plan ? `/plans/${plan.id}${hashOf({ anchor: address })}` : stackPath(stack),
    label: (
      <>
        <span className="block font-mono text-xs leading-5">
          <VisibleText text={address} />
        </span>
        <span className="text-xs text-muted">{stackKey(stack)}</span>
      </>
    ),
    aside: plan ? (
      <>
        {plan.action} planned <Time at={plan.seenAt} />
      </>
    ) : (
      "in the inventory"
    ),
  };
}

/** Pages are matched here, so they are there at once. */
export function groupsOf(text: string, found: Found | undefined): OptionGroup[] {
  const words = text.toLowerCase().split(/\s+/);
  const pages = PAGES.filter(({ label }) => words.every((word) => label.toLowerCase().includes(word)));
  const { stacks = [], workspaces = [], resources = [], changes = [] } = found ?? {};
  return [
    { title: "Pages", options: pages.map(({ href, label }) => ({ id: href, href, label })) },
    {
      title: "Changes",
      options: changes.map(({ path, label, title, repository }) => ({
        id: path,
        href: path,
        label: (
          <>
            <span className="block">
              <Prose text={title} />
            </span>
            <span className="text-xs text-muted">
              <VisibleText text={`${label} in ${repository}`} />
            </span>
          </>
        ),
      })),
    },
    {
      title: "Stacks",
      options: stacks.map((stack) => ({
        id: stackPath(stack),
        href: stackPath(stack),
        label: <StackName stack={stack} />,
        aside: <StateBadge state={stack.state} />,
      })),
    },
    {
      title: "HashiCorp workspaces",
      options: workspaces.map((one) => ({
        id: workspacePath(one),
        href: workspacePath(one),
        label: <StackName stack={one} />,
        aside: <RunBadge run={{ state: one.run }} />,
      })),
    },
    { title: "Resources", options: resources.map(resourceOption) },
  ].filter(({ options }) => options.length > 0);
}
