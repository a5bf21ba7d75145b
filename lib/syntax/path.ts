/** `relative` as seen from `directory`, or null if it leaves the tree. The root is `""`. */
export function joinPath(directory: string, relative: string): string | null {
  if (relative.startsWith("/")) return null;
  const joined = directory === "" ? relative : `${directory}/${relative}`;
  if (!/(^|\/)\.{0,2}(\/|$)/.test(joined)) return joined;
  const parts: string[] = [];
  for (const part of joined.split("/")) {
    if (part === ".." && parts.pop() === undefined) return null;
    if (part !== ".." && part !== "." && part !== "") parts.push(part);
  }
  return parts.join("/");
}
