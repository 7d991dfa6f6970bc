import type { Connection } from "./connection.js";
import { stoppable } from "./timers.js";

/** A connection's search for the next, while it still serves. */
export class Handover {
  /** Gives undefined if the join fails. */
  readonly next: Promise<Connection | undefined>;
  succeeded = false;
  readonly #unwanted = new AbortController();

  constructor(signal: AbortSignal, join: (signal: AbortSignal) => Promise<Connection>, done: () => void) {
    const joining = () => join(this.#unwanted.signal).catch(() => undefined);
    this.next = stoppable(signal, () => this.giveUp(), joining).then((next) => {
      this.succeeded = next !== undefined;
      done();
      return next;
    });
  }

  giveUp(): void {
    this.#unwanted.abort();
    void this.next.then((next) => next?.cut("it is not wanted"));
  }
}
