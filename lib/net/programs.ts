import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { network } from "./network";
import { exceptionsOf, variable, type Variables } from "./proxy-rules";

/** Other programs take one file, which replaces what they trust, so it has the system's roots too. */
async function bundleIn(folder: string): Promise<string | null> {
  const { hasPrivateCa, certificates } = network();
  if (!hasPrivateCa) return null;
  const file = join(folder, "trusted-certificates.pem");
  await writeFile(file, `${certificates().join("\n")}\n`);
  return file;
}

/** The proxy and the private CA for a Go program, such as opa. `folder` must last as long as it runs. */
export async function programEnvironment(folder: string): Promise<Variables> {
  const { env } = network();
  const proxies = ["HTTPS_PROXY", "HTTP_PROXY"].map((name) => [name, variable(env, name)]).filter(([, url]) => url);
  const bundle = await bundleIn(folder);
  return {
    ...(proxies.length > 0 && { ...Object.fromEntries(proxies), NO_PROXY: exceptionsOf(env).join() }),
    ...(bundle && { SSL_CERT_FILE: bundle }),
  };
}

/** The same for one call of git. It is told the outcome for `target`, since curl reads `NO_PROXY` in another way. */
export async function gitNetworkEnvironment(target: URL, folder: string): Promise<Variables> {
  const { env, proxyFor } = network();
  const proxy = proxyFor(target);
  const name = target.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const exceptions = proxy ? "" : "*";
  // Without a port, curl would take 1080.
  const address = proxy && (proxy.port || proxy.protocol === "https:" ? proxy.href : proxy.href.replace(/\/$/, ":80"));
  const route = {
    [name]: address ?? "",
    [name.toLowerCase()]: address ?? "",
    NO_PROXY: exceptions,
    no_proxy: exceptions,
  };
  const bundle = [target.protocol, proxy?.protocol].includes("https:") ? await bundleIn(folder) : null;
  return {
    ...(variable(env, name) !== "" && route),
    ...(bundle && { GIT_SSL_CAINFO: bundle, GIT_PROXY_SSL_CAINFO: bundle }),
  };
}
