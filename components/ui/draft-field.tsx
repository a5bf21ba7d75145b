import clsx from "clsx";
import { type ComponentProps, type ReactNode, useEffect, useRef } from "react";
import { type Draft, marks, marksChanged } from "./drafts";

interface DraftFieldProps extends Omit<ComponentProps<"textarea">, "ref"> {
  draft: Draft;
  takesFocus?: boolean;
}

/** Every field for free text is one of these. */
export function DraftField({ draft, takesFocus, className, ...props }: DraftFieldProps): ReactNode {
  const field = useRef<HTMLTextAreaElement>(null);
  const { key, text } = draft;
  useEffect(() => {
    marks.shown.add(key);
    marksChanged();
    return () => {
      marks.shown.delete(key);
      marksChanged();
    };
  }, [key]);
  useEffect(() => {
    if (takesFocus) field.current?.focus();
  }, [takesFocus]);
  // It is uncontrolled: during a live refresh React can be late to render, and would undo each key meanwhile.
  const hadText = useRef(false);
  useEffect(() => {
    if (field.current && hadText.current && text === "") field.current.value = "";
    hadText.current = text !== "";
  }, [text]);
  return (
    <textarea
      ref={field}
      dir="auto"
      // Below 16px, a phone zooms in on the field.
      className={clsx("field h-auto w-full py-2 max-sm:text-base", className)}
      defaultValue={text}
      onChange={(event) => draft.set(event.target.value)}
      {...props}
    />
  );
}
