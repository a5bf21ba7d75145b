import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";

/** A TCP relay on loopback, with which a test breaks the way to its own API server. */
export async function startProxy(target: string) {
  const pairs = new Set<[Socket, Socket]>();
  let isRefusing = false;
  let isHanging = false;
  const server = createServer((client) => {
    if (isRefusing) return void client.resetAndDestroy();
    const upstream = connect(Number(new URL(target).port), "127.0.0.1");
    const pair: [Socket, Socket] = [client, upstream];
    pairs.add(pair);
    if (!isHanging) client.pipe(upstream).pipe(client);
    for (const socket of pair) socket.on("error", () => pair.forEach((one) => one.destroy()));
    client.on("close", () => pairs.delete(pair));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const drop = () => pairs.forEach((pair) => pair.forEach((socket) => socket.destroy()));
  const silence = () => pairs.forEach(([client, upstream]) => upstream.unpipe(client));
  return {
    url: `https://127.0.0.1:${(server.address() as { port: number }).port}`,
    drop,
    /** Open connections stay open and carry nothing more. */
    silence,
    /** The same, and new connections are accepted and never answered. */
    hang() {
      isHanging = true;
      silence();
    },
    refuse(on: boolean) {
      isRefusing = on;
      if (on) drop();
    },
    stop() {
      drop();
      server.close();
    },
  };
}
