/** Whether the address is of this machine. What is no address is not. */
export function isLoopback(url: string | URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(URL.parse(url)?.hostname ?? "");
}
