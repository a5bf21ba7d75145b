import { randomUUID } from "node:crypto";
import type { ClientConfig } from "pg";
import type { Logger } from "pino";
import type { Database } from "@/lib/store/tables";
import { exclusively } from "./exclusion";
import { Holders } from "./holders";
import { Leadership } from "./leadership";
import { Line } from "./line";
import { News } from "./news";
import type { Replicas } from "./replicas";
import { Turns } from "./turns";

/** Joins the replicas that share a PostgreSQL database. Throws if it can't be reached. */
export async function joinReplicas(options: ClientConfig, db: Database, log: Logger): Promise<Replicas> {
  const self = randomUUID();
  const line = new Line(options, log);
  const holders = new Holders(db, self);
  const news = new News(line, self);
  const leadership = new Leadership(line, holders, log);
  await line.connection().catch(async (error: unknown) => {
    await line.close();
    throw error;
  });

  return {
    isAlone: false,
    get isLeader(): boolean {
      return leadership.isLeader;
    },
    turns: new Turns((key, task) =>
      exclusively(line, `turn ${key}`, async () => {
        const wasElsewhere = await holders.claim(key);
        return task({ wasElsewhere }).finally(() => holders.release(key));
      }),
    ),
    locks: new Turns((key, task) => exclusively(line, `lock ${key}`, () => task({ wasElsewhere: true }))),
    fence: (transaction) => holders.fence(transaction),
    tell: (topic, stack) => news.tell(topic, stack),
    hear: (topic, listener) => news.hear(topic, listener),
    lead: async (duties, fitness) => leadership.start(duties, fitness),
    async stop(): Promise<void> {
      await leadership.stop();
      await news.flush();
      await line.close();
    },
  };
}
