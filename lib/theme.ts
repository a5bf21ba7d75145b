export const THEME_COOKIE = "countersign.theme";

/** Undefined leaves it to the browser. */
export function themeOf(cookie: string | undefined): "light" | "dark" | undefined {
  return cookie === "light" || cookie === "dark" ? cookie : undefined;
}
