import { valueOf } from "@/lib/db/testing/databases";
import { openCall, readCall } from "../call";

export const METADATA = { namespace: "apps", name: "app", uid: "0b1c", generation: 4 };

/** A plan that is given as text goes in as it is. */
export function bodyOf(plan: object | string, metadata = {}, spec = {}): string {
  const head = JSON.stringify({ metadata: { ...METADATA, ...metadata }, spec });
  return `${head.slice(0, -1)},"status":{"tfplan":${typeof plan === "string" ? plan : JSON.stringify(plan)}}}`;
}

export const read = (body: string, cluster = "prod", sealKey = "key") => {
  const opened = openCall({ body: Buffer.from(body), cluster, sealKey });
  return opened.ok ? readCall(opened.value, {}, []) : opened;
};
export const callOf = (...args: Parameters<typeof bodyOf>) => valueOf(read(bodyOf(...args)));
