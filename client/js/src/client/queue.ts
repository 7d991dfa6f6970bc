/** A first-in, first-out queue that can be waited on. */
export class Queue<T> {
  #incoming: T[] = [];
  /** Reversed, since taking from the front of a long array is slow. */
  #outgoing: T[] = [];
  #waiters: (() => void)[] = [];
  #closed = false;

  get length(): number {
    return this.#incoming.length + this.#outgoing.length;
  }

  get closed(): boolean {
    return this.#closed;
  }

  /** Does nothing once the queue is closed. */
  push(item: T): void {
    if (this.#closed) return;
    this.#incoming.push(item);
    this.#wake();
  }

  /** What is in the queue can still be taken. */
  close(): void {
    this.#closed = true;
    this.#wake();
  }

  poll(): T | undefined {
    if (this.#outgoing.length === 0)
      [this.#outgoing, this.#incoming] = [this.#incoming.reverse(), this.#outgoing];
    const item = this.#outgoing.pop();
    if (item !== undefined) this.#wake();
    return item;
  }

  /** Waits for an item, and gives undefined once the queue is closed and empty. */
  async take(): Promise<T | undefined> {
    while (this.length === 0 && !this.#closed) await this.#change();
    return this.poll();
  }

  /** Waits until at most `length` items are left, or the queue is closed. */
  async shrunkTo(length: number): Promise<void> {
    while (this.length > length && !this.#closed) await this.#change();
  }

  #change(): Promise<void> {
    return new Promise((resolve) => this.#waiters.push(resolve));
  }

  #wake(): void {
    for (const resolve of this.#waiters.splice(0)) resolve();
  }
}
