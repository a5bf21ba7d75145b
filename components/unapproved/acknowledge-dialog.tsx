"use client";

import { type ReactNode, useState } from "react";
import { DialogForm, TextField } from "@/components/approval/dialog-form";
import { useSend } from "@/components/approval/use-send";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { useDraft } from "@/components/ui/drafts";
import type { UnapprovedView } from "@/lib/monitor/unapproved";
import { counted } from "@/lib/plan/review/wording";
import { type StackRef, stackKey, stackPath } from "@/lib/stack/ref";

export function AcknowledgeDialog({ stack, ids }: { stack: StackRef; ids: string[] }): ReactNode {
  // The page is live, and an apply that arrives behind the open dialog has not been read.
  const [read, setRead] = useState<string[] | null>(null);
  const note = useDraft(
    `acknowledge ${stackKey(stack)}`,
    "Your note on acknowledging, which only the first to do so can leave",
  );
  const send = useSend<{ items: UnapprovedView[] }>("POST", `${stackPath(stack)}/unapproved-applies/acknowledgement`, {
    onDone() {
      note.clear();
      setRead(null);
    },
    refusalIn({ items }) {
      const text = note.text.trim();
      if (text === "" || items.some(({ acknowledgement }) => acknowledgement?.note === text)) return undefined;
      const first = items[0]?.acknowledgement?.by.name;
      return { code: "stale", detail: `${first} has acknowledged this already, so your note was not recorded.` };
    },
  });
  return (
    <Dialog
      open={read !== null}
      onOpenChange={(open) => setRead(open ? ids : null)}
      title={`Acknowledge ${counted((read ?? ids).length, "unapproved apply", "unapproved applies")}`}
      description="This says that you have looked, and ends the alert. It approves nothing and undoes nothing. Your name and your note go into the audit trail."
      trigger={<Button>Acknowledge</Button>}
    >
      <DialogForm
        label="Acknowledge"
        request={send}
        onSubmit={() => send.mutate({ ids: read, note: note.text })}
        onCancel={() => setRead(null)}
      >
        <TextField label="Note" hint="optional" draft={note} />
      </DialogForm>
    </Dialog>
  );
}
