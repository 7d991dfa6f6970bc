import type { Packet } from "../wire/messages.js";

// The share of the server's limit that goes to the messages which supersede themselves.
const burst = 30;
const intervalMs = 1000 / 60;

/** Keeps an analogue stick within the server's limit, without ever losing where it ends up. */
export class Merger {
  /** By op code, oldest first. */
  readonly #held = new Map<number, Packet>();
  /** When the whole burst will be back. */
  #fullAt = Number.NEGATIVE_INFINITY;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly write: (packet: Packet) => boolean) {}

  /** Sends a packet now, or else soon unless a newer one of its kind comes first. */
  send(packet: Packet): boolean {
    if (this.#held.size === 0 && this.#take()) return this.write(packet);
    this.#held.set(packet.op, packet);
    this.#release();
    return true;
  }

  /** Sends all that is held, whatever the rate. */
  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const packet of this.#held.values()) this.write(packet);
    this.#held.clear();
  }

  #release(): void {
    for (const packet of this.#held.values()) {
      if (!this.#take()) break;
      this.#held.delete(packet.op);
      this.write(packet);
    }
    if (this.#held.size === 0) return;
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      this.#release();
    }, intervalMs);
  }

  #take(): boolean {
    const now = performance.now();
    const fullAt = Math.max(this.#fullAt, now) + intervalMs;
    if (fullAt - now > burst * intervalMs + 1) return false;
    this.#fullAt = fullAt;
    return true;
  }
}
