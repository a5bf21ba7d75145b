import type { Logger } from "pino";
import { messageOf } from "@/lib/outcome";
import { type Connection, type Lock, LOCKS } from "./connection";
import { Duties } from "./duties";
import type { Holders } from "./holders";
import type { Line } from "./line";
import type { Duty, Fitness } from "./replicas";
import { StandBack } from "./stand-back";

const LEAD = "lead";
const LOCK: Lock = [LOCKS.leader, LEAD];
/** Held by a replica that doesn't lead and can read every cluster. */
const STANDBY: Lock = [LOCKS.leader, "standby"];
const TICK_MS = 400;
/** After an outage the leader gets its lock back first: it alone remembers what it saw meanwhile. */
const DEFERENCE_MS = 5000;
/** A cluster that was away from all replicas comes back to each at another moment. That is no reason to pass the lead. */
export const PATIENCE_MS = 60_000;

/** One replica at a time does the duties. While the database is away the leader keeps them, as no other can begin. */
export class Leadership {
  private readonly duties = new Duties();
  private lockedOn: Connection | null = null;
  private standsByOn: Connection | null = null;
  /** The last time that no other replica was fitter. */
  private matchedAt = Date.now();
  private defersUntil = 0;
  private readonly standBack = new StandBack(2 * PATIENCE_MS);
  private lastFault = "";
  private ticking: Promise<void> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;
  private isStopped = false;

  constructor(
    private readonly line: Line,
    private readonly holders: Holders,
    private readonly log: Logger,
  ) {
    line.on("back", () => {
      this.defersUntil = Date.now() + DEFERENCE_MS;
      this.matchedAt = Date.now();
    });
  }

  get isLeader(): boolean {
    return this.duties.areOn;
  }

  start(duties: Duty[], fitness: () => Fitness): void {
    this.ticking = this.tick(duties, fitness())
      .catch((error: unknown) => this.failed(error))
      .then(() => {
        if (!this.isStopped) this.timer = setTimeout(() => this.start(duties, fitness), TICK_MS);
      });
  }

  /** The lock goes when the line is closed. */
  async stop(): Promise<void> {
    this.isStopped = true;
    clearTimeout(this.timer);
    await this.ticking;
    await this.stepDown();
  }

  private async tick(duties: Duty[], fitness: Fitness): Promise<void> {
    const connection = await this.line.connection();
    await this.standBy(connection, fitness === "whole" && !this.isLeader && !this.standBack.isOn);
    if (await this.givesWay(connection, fitness)) return this.resign(connection);
    if (!this.isLeader && (fitness === "starting" || Date.now() < this.defersUntil)) return;
    if (this.lockedOn !== connection && !(await connection.tryLock(LOCK))) return this.stepDown();
    this.lockedOn = connection;
    // Even under our lock, the claim of a replica that has just lost it can arrive after ours.
    if (this.isLeader && !(await this.holders.isOurs(LEAD))) await this.stepDown();
    if (!this.isLeader) await this.stepUp(duties, connection);
    this.lastFault = "";
  }

  private async standBy(connection: Connection, isWilling: boolean): Promise<void> {
    if (isWilling === (this.standsByOn === connection)) return;
    if (!isWilling) await connection.unlock(STANDBY);
    this.standsByOn = isWilling && (await connection.tryLock(STANDBY)) ? connection : null;
  }

  private async givesWay(connection: Connection, fitness: Fitness): Promise<boolean> {
    const isOutdone = fitness === "partial" && (await connection.isHeld(STANDBY));
    if (!isOutdone) this.matchedAt = Date.now();
    return isOutdone && (!this.isLeader || Date.now() - this.matchedAt >= PATIENCE_MS);
  }

  private async resign(connection: Connection): Promise<void> {
    if (this.isLeader) this.log.warn("this replica can't read a cluster that another can, and passes the lead on");
    await this.stepDown();
    if (this.lockedOn === connection) await connection.unlock(LOCK);
    this.lockedOn = null;
  }

  private async stepUp(duties: Duty[], connection: Connection): Promise<void> {
    try {
      // One that wakes from a freeze has not heard yet that its session, and so its lock, is gone.
      await connection.ping();
      await this.holders.claim(LEAD);
      await this.duties.start(duties);
    } catch (error) {
      this.standBack.failed();
      this.holders.release(LEAD);
      await this.resign(connection);
      throw error;
    }
    this.standBack.succeeded();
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
