import { LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";
import type { ApiError } from "@/components/ui/api";
import { Button } from "@/components/ui/button";
import { DraftField } from "@/components/ui/draft-field";
import type { Draft } from "@/components/ui/drafts";
import { Notice } from "@/components/ui/notice";
import { ActionFailure, SessionNotice } from "@/components/ui/sign-in-again";
import { Prose } from "@/components/ui/visible-text";
import { type Shown, useDifference } from "./difference";

interface DialogFormProps {
  label: string;
  variant?: "primary" | "danger";
  disabled?: boolean | undefined;
  /** What the button will do. If that changes while the form is open, the form says how. */
  shown?: Shown | undefined;
  /** What has happened that keeps the form from being sent. */
  obstacle?: string | null | undefined;
  request: { isPending: boolean; error: ApiError | null };
  onSubmit(): void;
  onCancel(): void;
  children: ReactNode;
}

/** The form of every dialog. It follows the page behind it, and stays whatever happens there. */
export function DialogForm(props: DialogFormProps): ReactNode {
  const { label, variant = "primary", shown, obstacle, request, onSubmit, onCancel, children } = props;
  const { difference, isFresh } = useDifference(shown, request.isPending);
  const isDisabled = props.disabled || Boolean(obstacle) || isFresh || request.isPending;
  return (
    <form
      className="flex flex-col gap-4"
      onSubmit={(event) => {
        event.preventDefault();
        if (!isDisabled) onSubmit();
      }}
    >
      {children}
      {/* While a click is on its way, what happens is mostly that click. */}
      {obstacle && !request.isPending ? (
        <Notice tone="warn" role="status" title="This can't be sent now">
          <p className="whitespace-pre-line">
            <Prose text={obstacle} />
          </p>
        </Notice>
      ) : (
        difference
      )}
      {request.error ? <ActionFailure error={request.error} /> : <SessionNotice />}
      <div className="flex flex-col-reverse gap-2 sm:flex-row sm:justify-end">
        <Button disabled={request.isPending} onClick={onCancel}>
          Cancel
        </Button>
        <Button
          type="submit"
          variant={variant}
          disabled={isDisabled}
          // The second half of a double click on the button that opened the dialog can land here.
          onClick={(event) => event.detail > 1 && event.preventDefault()}
        >
          {request.isPending && <LoaderCircle aria-hidden className="size-4 motion-safe:animate-spin" />}
          {label}
        </Button>
      </div>
    </form>
  );
}

export function TextField({ label, hint, draft }: { label: string; hint?: string | false; draft: Draft }): ReactNode {
  return (
    <label className="flex flex-col gap-1">
      <span className="font-medium">
        {label} {hint && <span className="font-normal text-muted">({hint})</span>}
      </span>
      <DraftField draft={draft} rows={2} maxLength={2000} />
    </label>
  );
}

export function CommentField({ draft }: { draft: Draft }): ReactNode {
  return <TextField label="Comment" hint="optional; it goes into Git" draft={draft} />;
}
