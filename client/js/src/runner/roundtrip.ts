import type { Pong } from "../wire/douki_pb.js";
import type { ClientMessage } from "../wire/messages.js";

// The first pings are close together, so that the input delay is right from the start.
const firstPings = 5;
const firstPingIntervalMs = 100;
const pingIntervalMs = 1000;

/** Serves until the first answer. */
const assumedRoundTripMs = 100;
/** Caps a sample, so that one long stall is soon forgotten. */
export const maxRoundTripMs = 1000;

/** A ping's id is this plus the time, so nothing needs remembering. Lower ids are left to the game. */
export const pingMark = 2 ** 31;
const pingTimeMask = 2 ** 30 - 1;

/** Estimates a link's round trip and its spread in milliseconds, much as TCP does. */
export class RoundTrip {
  mean = assumedRoundTripMs;
  #spread = 0;
  #measured = false;
  #pings = 0;
  #nextPing = Number.NEGATIVE_INFINITY;

  /** A round trip that few exceed. */
  get slow(): number {
    return Math.min(this.mean + 2 * this.#spread, maxRoundTripMs);
  }

  /** A round trip that few beat. */
  get fast(): number {
    return Math.max(this.mean - 2 * this.#spread, 0);
  }

  /** A new connection may take another route. */
  restart(): void {
    this.#pings = 0;
    this.#nextPing = Number.NEGATIVE_INFINITY;
  }

  /** Gives a Ping if one is due. */
  ping(now: number): ClientMessage | undefined {
    if (now < this.#nextPing) return undefined;
    this.#nextPing = now + (++this.#pings < firstPings ? firstPingIntervalMs : pingIntervalMs);
    return { type: "ping", id: pingMark + (now & pingTimeMask) };
  }

  pong({ id, heldMs }: Pong, now: number): void {
    const elapsed = (Math.trunc(now) - id) & pingTimeMask;
    const sample = Math.min(Math.max(elapsed - heldMs, 0), maxRoundTripMs);
    if (this.#measured) {
      this.#spread += (Math.abs(sample - this.mean) - this.#spread) / 4;
      this.mean += (sample - this.mean) / 4;
    } else {
      this.#spread = sample / 8;
      this.mean = sample;
      this.#measured = true;
    }
  }
}
