/** What an open page and the server say to each other, so that the page stays current. */

/** The data of a page that lists stacks. Readers who get the same data get the same version. */
export interface View {
  /** Its path and query. */
  page: string;
  version: string;
}

/** One event of the stream. */
export interface News {
  /** Null when anything may have changed: a cluster came or went, or the reader's rights changed. */
  stacks: string[] | null;
  /** Only for a stream that follows a page: the version that is current. */
  version?: string;
  /** The server has been too busy to work that version out. */
  isBehind?: boolean;
}

export const VERSION_HEADER = "countersign-version";
export const READER_HEADER = "countersign-reader";

/** Asks for a version's shared render. That names no reader, so the tab says whose name it already shows. */
export function sharedRefresh(version: string, username: string): Record<string, string> {
  return { [VERSION_HEADER]: version, [READER_HEADER]: encodeURIComponent(username) };
}

/** One spelling for each address of a page. */
export function pageAt(path: string, params: URLSearchParams): string {
  const query = new URLSearchParams([...params].filter(([name]) => name !== "_rsc")).toString();
  return query ? `${path}?${query}` : path;
}
