"use client";

import { Keyboard } from "lucide-react";
import { Fragment, type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { useKeys, useKeysOff } from "./use-keys";

const KEYS: [keys: string[], does: string, planOnly?: true][] = [
  [["j", "k"], "Next and previous change"],
  [["d"], "Next change that destroys or touches access"],
  [["o"], "Collapse or expand the change"],
  [["e"], "Unfold its folded lines"],
  [["u"], "Show look-alike changes one by one"],
  [["v"], "Mark it viewed, and go to the next", true],
  [["t", "T"], "Comment on it, show the discussion", true],
  [["y"], "Copy a link to it"],
  [["/"], "Search"],
  [["n", "p"], "Next and previous match"],
  [["x"], "Clear the filters and the search"],
  [["s"], "Side by side, or unified"],
  [["c"], "The code's diff beside the plan", true],
  [["r", "h"], "Raw text, history", true],
  [["m"], "Copy as Markdown", true],
  [["?"], "This list"],
];

export function KeyHelp({ comparing }: { comparing: boolean }): ReactNode {
  const [open, setOpen] = useState(false);
  const [off, setOff] = useKeysOff();
  useKeys({ "?": () => setOpen(true) });
  const trigger = (
    <Button size="small" variant="quiet" aria-label="Keyboard shortcuts" className="max-sm:hidden">
      <Keyboard aria-hidden className="size-4" />
    </Button>
  );
  return (
    <Dialog
      trigger={trigger}
      title="Keyboard shortcuts"
      description="No key approves a plan."
      open={open}
      onOpenChange={setOpen}
    >
      <dl className="grid grid-cols-[auto_1fr] items-center gap-x-4 gap-y-1.5">
        {KEYS.filter(([, , planOnly]) => !(planOnly && comparing)).map(([keys, does]) => (
          <Fragment key={does}>
            <dt className="flex gap-1">
              {keys.map((key) => (
                <kbd
                  key={key}
                  className="w-6 rounded border border-line-strong bg-sunken text-center font-mono text-xs leading-5"
                >
                  {key}
                </kbd>
              ))}
            </dt>
            <dd>{does}</dd>
          </Fragment>
        ))}
      </dl>
      <label className="flex items-center gap-2 border-t pt-3">
        <input type="checkbox" className="accent-accent" checked={!off} onChange={() => setOff(!off)} />
        Use these keys
      </label>
    </Dialog>
  );
}
