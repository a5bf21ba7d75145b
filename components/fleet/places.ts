export const FLEET_PLACES = [
  { href: "/fleet", label: "Clusters" },
  { href: "/fleet/revisions", label: "Revisions" },
  { href: "/fleet/graph", label: "Graph" },
  { href: "/fleet/scorecard", label: "Scorecard" },
] as const;

/** Every page that the command palette leads to. */
export const PAGES: readonly { href: string; label: string }[] = [
  { href: "/", label: "Inbox" },
  { href: "/stacks", label: "Stacks" },
  ...FLEET_PLACES.map(({ href, label }) => ({ href, label: `Fleet: ${label}` })),
  { href: "/audit", label: "Audit trail" },
  { href: "/doctor", label: "Doctor: check the installation" },
  { href: "/approve", label: "Approve many plans" },
  { href: "/set-up", label: "Set up stacks" },
  { href: "/stacks?phase=drifted", label: "Drifted stacks" },
  { href: "/stacks?phase=failed", label: "Failed stacks" },
];
