import { z } from "zod";

/** Gives the secret itself. */
export type SecretSchema = z.ZodType<string, unknown>;
/** Gives an absolute path. */
export type PathSchema = z.ZodType<string, string>;

export const text = z.string().min(1);
export const delivery = z.enum(["pull-request", "auto-merge", "direct"]);
/** Such addresses show in errors and in links. */
export const webUrl = z
  .url({ protocol: /^https?$/, abort: true })
  .refine((url) => !holdsCredential(url), "take the user and password out of the address");

export function holdsCredential(address: string): boolean {
  const url = URL.parse(address);
  // Over SSH, the user's name is part of the address.
  return url !== null && (url.password !== "" || (url.username !== "" && /^https?:$/.test(url.protocol)));
}

export function longSecret(secret: SecretSchema): SecretSchema {
  return secret.refine((value) => value.length >= 32, "use at least 32 characters");
}

/** For checks over several settings. `path` starts at the value that is being checked. */
export function faultsInto(context: z.RefinementCtx): (path: PropertyKey[], message: string) => void {
  return (path, message) => context.addIssue({ code: "custom", path, message });
}

export function uniqueNames(entries: { name: string }[], context: z.RefinementCtx): void {
  entries.forEach(({ name }, index) => {
    if (entries.findIndex((other) => other.name === name) === index) return;
    faultsInto(context)([index, "name"], `"${name}" is used twice`);
  });
}
