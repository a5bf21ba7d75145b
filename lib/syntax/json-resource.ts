import { identify } from "./address";
import { field, items, textField, type Lazy } from "./json";

export function actionsOf(change: Lazy | undefined): string[] {
  return items(field(change, "actions")).filter((action) => typeof action === "string");
}

export function movedFromOf(resource: Lazy | undefined): string | undefined {
  const previous = textField(resource, "previous_address");
  return previous && previous !== textField(resource, "address") ? previous : undefined;
}

/** Whether the tools' own text leaves this resource out, as nothing happens to it. */
export function isUneventful(resource: Lazy): boolean {
  const change = field(resource, "change");
  const [mode, actions] = [textField(resource, "mode"), actionsOf(change).join()];
  if (mode === "ephemeral" || (mode === "data" && actions === "delete")) return true;
  return actions === "no-op" && !field(change, "importing") && !movedFromOf(resource);
}

export function typeOf(resource: Lazy | undefined): string {
  return identify(textField(resource, "address") ?? "")?.type ?? textField(resource, "type") ?? "";
}
