import * as Radix from "@radix-ui/react-dialog";
import { X } from "lucide-react";
import type { ReactNode, RefObject } from "react";
import { buttonClass } from "./button";

export interface DialogWindowProps {
  title: ReactNode;
  description: ReactNode;
  open: boolean;
  onOpenChange(open: boolean): void;
  /** Gets the focus back. */
  opener: RefObject<HTMLButtonElement | null>;
  children: ReactNode;
}

export function DialogWindow({
  title,
  description,
  open,
  onOpenChange,
  opener,
  children,
}: DialogWindowProps): ReactNode {
  return (
    <Radix.Root open={open} onOpenChange={onOpenChange}>
      <Radix.Portal>
        <Radix.Overlay className="fixed inset-0 z-50 overflow-y-auto bg-[rgb(0_0_0/0.55)] p-2 sm:p-10">
          <Radix.Content
            onCloseAutoFocus={() => opener.current?.focus()}
            className="relative mx-auto flex w-full max-w-2xl flex-col gap-4 rounded-xl border bg-surface p-4 shadow-xl outline-none sm:p-5"
          >
            <div className="pr-8">
              <Radix.Title className="text-base font-semibold wrap-anywhere">{title}</Radix.Title>
              <Radix.Description className="mt-1 text-muted">{description}</Radix.Description>
            </div>
            {children}
            <Radix.Close aria-label="Close" className={`${buttonClass("quiet", "small")} absolute top-4 right-3`}>
              <X aria-hidden className="size-4" />
            </Radix.Close>
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  );
}
