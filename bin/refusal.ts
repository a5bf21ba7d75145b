/** Ends a command with status 2: the input was bad or the request was refused, and nothing changed. */
export function refuse(message: string): never {
  throw Object.assign(new Error(message), { code: "refused" });
}

export function isRefusal(error: unknown): error is Error {
  return error instanceof Error && "code" in error && error.code === "refused";
}
