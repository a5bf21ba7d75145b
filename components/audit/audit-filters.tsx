import Form from "next/form";
import Link from "next/link";
import type { ComponentProps, ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { KIND_GROUPS } from "./words";

function Field({ label, ...input }: ComponentProps<"input"> & { label: string }): ReactNode {
  return (
    <label className="flex min-w-0 flex-col gap-1">
      <span className="text-xs font-medium text-muted">{label}</span>
      <input autoComplete="off" maxLength={500} className="field w-full" {...input} />
    </label>
  );
}

/** `given` is the URL's query. */
export function AuditFilters({ given }: { given: Record<string, string> }): ReactNode {
  const { kind = "", plan, flagged } = given;
  const isListed = kind === "" || KIND_GROUPS.some(([, kinds]) => kinds === kind);
  const field = (name: string): ComponentProps<"input"> => ({ name, defaultValue: given[name] ?? "" });
  // A link can hold a moment, which a date field would drop.
  const time = (name: string): ComponentProps<"input"> => ({
    ...field(name),
    type: /^(\d{4}-\d\d-\d\d)?$/.test(given[name] ?? "") ? "date" : "text",
  });
  return (
    <Form
      key={JSON.stringify(given)}
      action="/audit"
      role="search"
      aria-label="Audit trail"
      className="flex flex-col gap-2"
    >
      <div className="grid grid-cols-2 gap-2 md:grid-cols-3 lg:grid-cols-[1fr_1fr_1.2fr_1fr_9.5rem_9.5rem]">
        <Field label="Person" placeholder="Name or email" {...field("person")} />
        <Field label="Stack" placeholder="prod/infra/vault" {...field("stack")} />
        <Field label="Resource" placeholder="vault_policy.admin" {...field("address")} />
        <label className="flex min-w-0 flex-col gap-1">
          <span className="text-xs font-medium text-muted">What happened</span>
          <select name="kind" defaultValue={kind} className="field w-full">
            <option value="">Anything</option>
            {[...KIND_GROUPS, ...(isListed ? [] : [[kind, kind]])].map(([label, kinds]) => (
              <option key={kinds} value={kinds}>
                {label}
              </option>
            ))}
          </select>
        </label>
        <Field label="From (UTC)" {...time("from")} />
        <Field label="To (UTC)" {...time("to")} />
      </div>
      <div className="flex flex-wrap items-center gap-x-4 gap-y-2">
        <Button type="submit" variant="primary">
          Search
        </Button>
        <label className="flex min-h-6 items-center gap-1.5">
          <input type="checkbox" name="flagged" value="1" defaultChecked={Boolean(flagged)} className="accent-accent" />
          Only flagged
        </label>
        {plan && (
          <label className="flex min-h-6 items-center gap-1.5">
            <input type="checkbox" name="plan" value={plan} defaultChecked className="accent-accent" />
            Only plan <code>{plan.slice(0, 8)}</code>
          </label>
        )}
        {Object.keys(given).length > 0 && (
          <Link href="/audit" className="link">
            Clear
          </Link>
        )}
      </div>
    </Form>
  );
}
