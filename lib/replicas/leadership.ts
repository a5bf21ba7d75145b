import type { Logger } from "pino";
import { messageOf } from "@/lib/outcome";
import { type Connection, type Lock, LOCKS } from "./connection";
import { Duties } from "./duties";
import type { Holders } from "./holders";
import type { Line } from "./line";
import type { Duty } from "./replicas";

const LEAD = "lead";
const LOCK: Lock = [LOCKS.leader, LEAD];
const TICK_MS = 400;
/** After an outage the leader gets its lock back first: it alone remembers what it saw meanwhile. */
const DEFERENCE_MS = 5000;

/** One replica at a time does the duties. While the database is away the leader keeps them, as no other can begin. */
export class Leadership {
  private readonly duties = new Duties();
  private lockedOn: Connection | null = null;
  private defersUntil = 0;
  private lastFault = "";
  private ticking: Promise<void> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;
  private isStopped = false;

  constructor(
    private readonly line: Line,
    private readonly holders: Holders,
    private readonly log: Logger,
  ) {
    line.on("back", () => (this.defersUntil = Date.now() + DEFERENCE_MS));
  }

  get isLeader(): boolean {
    return this.duties.areOn;
  }

  start(duties: Duty[], isFit: () => boolean): void {
    this.ticking = this.tick(duties, isFit)
      .catch((error: unknown) => this.failed(error))
      .then(() => {
        if (!this.isStopped) this.timer = setTimeout(() => this.start(duties, isFit), TICK_MS);
      });
  }

  /** The lock goes when the line is closed. */
  async stop(): Promise<void> {
    this.isStopped = true;
    clearTimeout(this.timer);
    await this.ticking;
    await this.stepDown();
  }

  private async tick(duties: Duty[], isFit: () => boolean): Promise<void> {
    const connection = await this.line.connection();
    if (!this.isLeader && (!isFit() || Date.now() < this.defersUntil)) return;
    if (this.lockedOn !== connection && !(await connection.tryLock(LOCK))) return this.stepDown();
    this.lockedOn = connection;
    // Even under our lock, the claim of a replica that has just lost it can arrive after ours.
    if (this.isLeader && !(await this.holders.isOurs(LEAD))) await this.stepDown();
    if (!this.isLeader) await this.stepUp(duties, connection);
    this.lastFault = "";
  }

  private async stepUp(duties: Duty[], connection: Connection): Promise<void> {
    try {
      await this.holders.claim(LEAD);
      await this.duties.start(duties);
    } catch (error) {
      this.holders.release(LEAD);
      this.lockedOn = null;
      await connection.unlock(LOCK);
      throw error;
    }
    this.log.info("this replica leads");
  }

  private async stepDown(): Promise<void> {
    if (!this.isLeader) return;
    await this.duties.stop();
    this.holders.release(LEAD);
    this.log.info("this replica no longer leads");
  }

  private failed(error: unknown): void {
    const cause = messageOf(error);
    if (cause !== this.lastFault) this.log.warn({ cause }, "the lead can't be taken or confirmed for now");
    this.lastFault = cause;
  }
}
