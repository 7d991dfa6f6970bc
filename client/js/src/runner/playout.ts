import type { Terms } from "./terms.js";

// While turns wait, play runs faster: a little for the first, which is only a cushion against jitter,
// and by the length of the queue for the rest.
const cushionSpeedUp = 0.02;
const speedUpPerSecondLate = 2;

/**
 * Spreads turns that arrive unevenly over even time. A late turn holds the clock back, which leaves
 * a cushion for the next, and the cushion then drains slowly.
 */
export class Playout {
  /** From the turn shown to the next, 0 to 1. */
  progress = 1;
  #last = 0;

  constructor(private readonly terms: Terms) {}

  /** Says how many of the waiting turns are due. */
  advance(waiting: number, now: number): number {
    const { intervalMs, levelTurns } = this.terms;
    const elapsed = Math.max(now - this.#last, 0);
    this.#last = now;
    if (waiting > levelTurns) {
      this.progress = 0;
      return waiting;
    }
    const speedUp =
      waiting === 0 ? 0 : cushionSpeedUp + (speedUpPerSecondLate * (waiting - 1) * intervalMs) / 1000;
    this.progress += ((1 + speedUp) * elapsed) / intervalMs;
    const due = Math.floor(Math.min(this.progress, waiting));
    this.progress = Math.min(this.progress - due, 1);
    return due;
  }
}
