import { MODE_LABELS, STATE_LOOKS } from "@/components/stack/state-badge";
import { MODES, STATES } from "@/lib/stack/stack";

/** One list of a filter bar. `all` is what it says while nothing is chosen. */
export interface Choice {
  name: string;
  label: string;
  all: string;
  options: [value: string, label: string][];
}

export const STACK_CHOICES: Choice[] = [
  {
    name: "phase",
    label: "State",
    all: "Any state",
    options: STATES.map((state) => [state, STATE_LOOKS[state].label]),
  },
  { name: "mode", label: "Mode", all: "Any mode", options: MODES.map((mode) => [mode, MODE_LABELS[mode]]) },
  {
    name: "guard",
    label: "Guard",
    all: "Any guard",
    options: [
      ["guarded", "Guarded"],
      ["unguarded", "Not guarded"],
      ["elsewhere", "Guarded elsewhere"],
      ["broken", "Guard stops nothing"],
    ],
  },
];

export const OPERATOR_CHOICE: Choice = {
  name: "kind",
  label: "Run by",
  all: "Any operator",
  options: [
    ["terraform", "tofu-controller"],
    ["workspace", "HashiCorp's operator"],
  ],
};

export function clusterChoice(clusters: { name: string }[]): Choice {
  return { name: "cluster", label: "Cluster", all: "All clusters", options: clusters.map(({ name }) => [name, name]) };
}

export function namespaceChoice(namespaces: string[]): Choice {
  return {
    name: "namespace",
    label: "Namespace",
    all: "All namespaces",
    options: namespaces.map((name) => [name, name]),
  };
}
