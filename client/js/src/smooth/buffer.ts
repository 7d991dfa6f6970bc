import { clamp } from "./point.js";

/** Playback stays this far behind the latest arrivals, besides the tick being interpolated. */
const marginMs = 20;
/** The jitter assumed before any has been seen. */
const firstJitterMs = 40;
/** The most jitter that is covered. A longer gap is a stall, and not worth the delay. */
const maxJitterMs = 200;
/** How slowly a late arrival is forgotten. */
const jitterMemoryMs = 4000;
/** How gently playback closes in on where it should be. */
const catchUpMs = 500;
/** The most that playback runs fast or slow, as a share of true speed. */
const maxSpeedChange = 0.08;
/** Playback that is further behind than this skips ahead. */
const maxBacklogMs = 500;

/**
 * A jitter buffer: it turns updates that arrive unevenly into an even clock of world ticks.
 * That clock runs fast when more has arrived than jitter calls for, and slow when less has.
 */
export class Buffer {
  readonly #tickMs: number;
  #started = false;
  #now = 0;
  /** The world's time on screen. */
  #playing = 0;
  /** Our time minus the world's, for the latest of recent arrivals. */
  #lateness = 0;

  constructor(tickRate: number) {
    this.#tickMs = tickMs(tickRate);
  }

  /** Notes the tick of a World message as it comes in. */
  arrived(tick: number, now: number): void {
    const sent = tick * this.#tickMs;
    const lateness = now - sent;
    if (!this.#started) {
      this.#started = true;
      this.#now = now;
      this.#lateness = lateness + firstJitterMs;
      this.#playing = this.#target();
      return;
    }
    this.#advance(now);
    const faded = this.#lateness + ((lateness - this.#lateness) * this.#tickMs) / jitterMemoryMs;
    this.#lateness = clamp(faded, lateness, lateness + maxJitterMs);
    // The clock runs on through silence, which mostly means that nothing changed. If it was a delay
    // instead, the screen has stood still at the tick before this one, so go on from there.
    this.#playing = Math.min(this.#playing, sent - this.#tickMs);
  }

  /** The world tick to draw now, with its fraction. It is 0 until something has arrived. */
  tick(now: number): number {
    if (!this.#started) return 0;
    this.#advance(now);
    return this.#playing / this.#tickMs;
  }

  #advance(now: number): void {
    if (now <= this.#now) return;
    const elapsed = now - this.#now;
    this.#now = now;
    this.#playing += elapsed;
    const backlog = this.#target() - this.#playing;
    if (backlog > maxBacklogMs) {
      this.#playing += backlog;
      return;
    }
    const limit = maxSpeedChange * elapsed;
    this.#playing += clamp(backlog * (1 - Math.exp(-elapsed / catchUpMs)), -limit, limit);
  }

  #target(): number {
    return this.#now - this.#lateness - this.#tickMs - marginMs;
  }
}

/** The length of a tick. */
export function tickMs(tickRate: number): number {
  if (!(tickRate >= 1)) {
    throw new RangeError(`smooth: the tick rate is ${tickRate}, not at least 1; use the label's tick_rate`);
  }
  return 1000 / tickRate;
}
