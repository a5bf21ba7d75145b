import { useState } from "react";
import { useHasDraft } from "@/components/ui/drafts";

interface Form {
  isOpen: boolean;
  /** The reader has just opened it, and so wants to type. */
  isAsked: boolean;
  open(): void;
  close(): void;
}

/** A form that is there once it is asked for, and by itself where it has a draft. */
export function useForm(draft: string): Form {
  const [state, setState] = useState<"closed" | "kept" | "asked">("closed");
  if (useHasDraft(draft) && state === "closed") setState("kept");
  return {
    isOpen: state !== "closed",
    isAsked: state === "asked",
    open: () => setState("asked"),
    close: () => setState("closed"),
  };
}
