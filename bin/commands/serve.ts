import { refuse } from "../refusal";
import { onShutdown } from "../shutdown";
import { startLocalServer, startServer } from "../start";

export interface ServeOptions {
  config?: string;
  port?: number;
  dataDir?: string;
  context?: string[];
  namespace?: string[];
  readSecrets?: boolean;
}

export async function serve({ config, port, dataDir, context, namespace, readSecrets }: ServeOptions): Promise<void> {
  if (config !== undefined) {
    if (context || namespace || readSecrets) {
      refuse("--context, --namespace and --read-secrets go without --config. With it, set them under `clusters`.");
    }
    const server = await startServer({ config, port, dataDir });
    onShutdown(server.stop);
    globalThis.countersign?.log.info({ url: server.url }, "listening");
    return;
  }
  const server = await startLocalServer({
    ...{ port, dataDir, contexts: context, namespaces: namespace, readSecrets: readSecrets ?? false },
    onNewLink: (link) => console.log(`Signed in. For another browser: ${link}`),
  });
  onShutdown(server.stop);
  console.log(`Countersign is running for you alone. This link signs you in, once:\n\n  ${server.link}\n`);
}
