import type { Datagram } from "./frames.js";

/** How long datagrams may go without a round trip, or without moving the send queue. */
const blockedAfterMs = 1200;
/** How close two losses must be to make a path lossy, and how long it stays so. */
const lossMemoryMs = 8000;
/** How long the socket takes over from a path that answers but moves nothing. It doubles with each stall. */
const firstPenaltyMs = 3000;
const longestPenaltyMs = 300_000;

/** What the client knows of the way to the server by datagram. */
export class Path {
  /** The highest number of the server's datagrams. */
  highest = 0;
  /** The server is losing the client's datagrams. */
  peerLossy = false;
  #echo = 0;
  #worksUntil = 0;
  #gapUntil = 0;
  #lossyUntil = 0;
  #stallAt = Infinity;
  #avoidUntil = 0;
  #penaltyMs = 0;

  get hasStalled(): boolean {
    return this.#penaltyMs > 0;
  }

  /** The times at which the path changes by itself. */
  get timers(): number[] {
    return [this.#worksUntil, this.#stallAt];
  }

  /** Both directions are open. */
  works(now: number): boolean {
    return now < this.#worksUntil;
  }

  isUsable(now: number): boolean {
    return this.works(now) && now >= this.#avoidUntil;
  }

  isLossy(now: number): boolean {
    return now < this.#lossyUntil;
  }

  hear({ number, echo, lossy }: Datagram, now: number): void {
    if (number > this.highest + 1) {
      if (now < this.#gapUntil) this.#lossyUntil = now + lossMemoryMs;
      this.#gapUntil = now + lossMemoryMs;
    }
    this.highest = Math.max(this.highest, number);
    if (echo > this.#echo) [this.#echo, this.#worksUntil] = [echo, now + blockedAfterMs];
    this.peerLossy = lossy;
  }

  lose(): void {
    this.#worksUntil = 0;
  }

  /** Notes that the send queue has shrunk. */
  moved(): void {
    this.#stallAt = Infinity;
  }

  /** Catches a path that answers and yet moves nothing, while it has bytes to carry. */
  watchForStall(carrying: boolean, now: number): void {
    if (!carrying) this.#stallAt = Infinity;
    else if (this.#stallAt === Infinity) this.#stallAt = now + blockedAfterMs;
    else if (now >= this.#stallAt) {
      this.#penaltyMs = Math.min(Math.max(firstPenaltyMs, 2 * this.#penaltyMs), longestPenaltyMs);
      [this.#stallAt, this.#avoidUntil] = [Infinity, now + this.#penaltyMs];
    }
  }
}
