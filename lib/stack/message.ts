export type WithoutMessage<Item> = Omit<Item, "reason" | "message">;

/** For a row that doesn't show the controller's words: its page need not be refreshed when only those change. */
export function withoutMessage<Item extends { reason: unknown; message: unknown }>(item: Item): WithoutMessage<Item> {
  const { reason, message, ...rest } = item;
  return rest;
}
