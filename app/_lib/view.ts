import { headers } from "next/headers";
import type { Load, ViewResult } from "@/lib/http/views";
import { pageAt, type View } from "@/lib/live";
import { pageUser } from "./page";
import type { QueryProps } from "./page-query";
import { server } from "./server";

/** A version is a hash of JSON, which would not show a change in any of these. */
type Unseen = ReadonlyMap<unknown, unknown> | ReadonlySet<unknown> | Promise<unknown> | ((...args: never[]) => unknown);
type Plain<T> = T extends Unseen ? never : T extends object ? { [Key in keyof T]: Plain<T[Key]> } : T;

/** Set while a page is rendered for all the tabs that show this result, and so for no one reader. */
export async function sharedResult(): Promise<ViewResult | undefined> {
  const requestHeaders = await headers();
  return server().events.renders.resultFor(requestHeaders);
}

/**
 * The data of a page that lists stacks, and the `view` for its `<Live>`. `load` is called again after each change, for any
 * reader of this address. So it must give all that can change on the page, and use nothing of the request but the query.
 */
export async function readView<Data extends object>(
  path: string,
  { searchParams }: QueryProps,
  load: Load<Data> & Load<Plain<NoInfer<Data>>>,
): Promise<{ data: Data; view: View }> {
  const params = Object.entries(await searchParams).flatMap(([name, values = []]) =>
    [values].flat().map((value) => [name, value]),
  );
  const page = pageAt(path, new URLSearchParams(params));
  const { data, version } =
    (await sharedResult()) ?? (await server().events.views.read<Data>(await pageUser(), page, load));
  return { data: data as Data, view: { page, version } };
}
