import type { ReactNode } from "react";
import { Button } from "./button";

interface FilterFieldProps {
  name: string;
  label: string;
  value: string | undefined;
  /** `/` goes to a page's first field of the type `search`. */
  type: "search" | "text";
}

/** The field and the button of a form that filters a list. */
export function FilterField({ label, value, ...field }: FilterFieldProps): ReactNode {
  return (
    <>
      <input
        {...field}
        defaultValue={value}
        maxLength={200}
        aria-label={label}
        placeholder={label}
        className="field max-w-sm min-w-0 grow basis-32"
      />
      <Button type="submit">Filter</Button>
    </>
  );
}
