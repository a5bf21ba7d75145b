/** Runs tasks with the same key one after another. */
export class Turns {
  private readonly last = new Map<string, Promise<unknown>>();

  take<T>(key: string, task: () => Promise<T>): Promise<T> {
    const result = (this.last.get(key) ?? Promise.resolve()).then(task);
    const settled: Promise<unknown> = result
      .catch(() => undefined)
      .then(() => this.last.get(key) === settled && this.last.delete(key));
    this.last.set(key, settled);
    return result;
  }

  /** Everyone takes them in the same order, so that no two wait for each other. */
  takeAll<T>(keys: string[], task: () => Promise<T>): Promise<T> {
    const [first, ...rest] = [...new Set(keys)].sort();
    return first === undefined ? task() : this.take(first, () => this.takeAll(rest, task));
  }
}
