interface Reason {
  /** The JSON plan's `action_reason`. */
  code: string;
  /** How the text says it. */
  printed: RegExp;
  words: string;
}

export const TAINTED = "tainted";
export const DEPOSED = "left over from a partially-failed replacement";
export const KEEPS_OLD = "the old object is forgotten, not destroyed";

const REASONS: Reason[] = [
  { code: "replace_because_tainted", printed: /^is tainted, so/, words: TAINTED },
  { code: "replace_by_request", printed: /^will be replaced, as requested/, words: "as requested" },
  {
    code: "replace_by_triggers",
    printed: /^will be replaced due to changes in replace_triggered_by/,
    words: "a change in replace_triggered_by",
  },
  {
    code: "delete_because_no_move_target",
    printed: /^because .*, which is not in configuration$/s,
    words: "moved to an address that is not in configuration",
  },
  {
    code: "delete_because_no_module",
    printed: /^because module\..* is not in configuration$/s,
    words: "its module is not in configuration",
  },
  {
    code: "delete_because_no_resource_config",
    printed: /^because \S+ is not in configuration$/,
    words: "not in configuration",
  },
  {
    code: "delete_because_wrong_repetition",
    printed: /^because resource (uses|does not use) (count|for_each)/,
    words: "count or for_each was added or removed",
  },
  {
    code: "delete_because_count_index",
    printed: /^because index \[\d+\] is out of range for count$/,
    words: "its index is out of range for count",
  },
  {
    code: "delete_because_each_key",
    printed: /^because key \[.*\] is not in for_each map$/s,
    words: "its key is not in the for_each map",
  },
  { code: "delete_because_enabled_false", printed: /^because enabled is false$/, words: "enabled is false" },
  {
    code: "read_because_config_unknown",
    printed: /^config refers to values not yet known$/,
    words: "its configuration refers to values not yet known",
  },
  {
    code: "read_because_dependency_pending",
    printed: /^depends on a resource or a module with changes pending$/,
    words: "it depends on something with changes pending",
  },
  {
    code: "read_because_check_nested",
    printed: /^config will be reloaded to verify a check block$/,
    words: "it verifies a check block",
  },
];

/** The attributes that force a replacement say more than this code does. */
const SAYS_NOTHING = "replace_because_cannot_update";

export function reasonOfCode(code: string): string | undefined {
  if (code === SAYS_NOTHING) return undefined;
  return REASONS.find((reason) => reason.code === code)?.words ?? code.replaceAll("_", " ");
}

export function reasonOfText(text: string): string | undefined {
  return REASONS.find((reason) => reason.printed.test(text))?.words;
}

export function triggerReason(when: string, address: string): string {
  return `${when} the change to ${address}`;
}
