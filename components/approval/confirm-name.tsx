import type { ReactNode } from "react";

interface ConfirmNameProps {
  prompt: string;
  name: string;
  /** What was typed before the field last left the form. */
  text?: string | undefined;
  onType(text: string): void;
}

/** Where a stack's name is typed before its resources are destroyed. */
export function ConfirmName({ prompt, name, text, onType }: ConfirmNameProps): ReactNode {
  return (
    <label className="flex flex-col gap-1">
      <span>
        {prompt} <b className="font-mono">{name}</b>
      </span>
      <input
        className="field font-mono"
        defaultValue={text}
        autoComplete="off"
        autoCapitalize="none"
        spellCheck={false}
        onChange={(event) => onType(event.target.value.trim())}
      />
    </label>
  );
}
