"use client";

import { type ComponentProps, type ReactNode, useEffect, useState } from "react";
import { LiveProvider } from "@/components/ui/live";
import { READY_EVENT } from "./early-input";
import { Header } from "./header";

type Reader = ComponentProps<typeof Header>;

/** A render that tabs share names no reader, and the one who was shown stays. */
export function SignedIn({ reader: given, children }: { reader: Reader | null; children: ReactNode }): ReactNode {
  const [reader, setReader] = useState(given);
  if (given && given !== reader) setReader(given);
  // The effects of all that is inside have run by now.
  useEffect(() => void dispatchEvent(new Event(READY_EVENT)), []);
  return (
    <LiveProvider username={reader?.username ?? ""}>
      {reader && <Header {...reader} />}
      {children}
    </LiveProvider>
  );
}
