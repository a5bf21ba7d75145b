import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/** Collects garbage first. An object stays until the end of any turn in which it was looked at, so poll this. */
export function isCollected(reference: WeakRef<object>): boolean {
  setFlagsFromString("--expose-gc");
  runInNewContext("gc")();
  return reference.deref() === undefined;
}
