import type { Duty } from "./replicas";

/** Starts duties in their order, and stops those that were started in the reverse order. */
export class Duties {
  private readonly started: Duty[] = [];
  areOn = false;

  async start(duties: Duty[]): Promise<void> {
    this.areOn = true;
    try {
      for (const duty of duties) {
        this.started.push(duty);
        await duty.start();
      }
    } catch (error) {
      await this.stop();
      throw error;
    }
  }

  async stop(): Promise<void> {
    for (let duty = this.started.pop(); duty; duty = this.started.pop()) await duty.stop();
    this.areOn = false;
  }
}
