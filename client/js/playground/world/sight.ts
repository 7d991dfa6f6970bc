import { smooth, type wire } from "douki";

export interface Smoothing {
  readonly interpolation: boolean;
  readonly buffer: boolean;
}

/** What a player would see with less smoothing than a WorldView's. It is for comparing, and no game needs it. */
export class Sight {
  readonly #tickMs: number;
  readonly #buffer: smooth.Buffer;
  readonly #smoothed = new smooth.Interpolator();
  readonly #unsmoothed = new smooth.Interpolator();
  #arrivedAt = 0;
  /** The newest tick that has arrived. */
  #tick = 0;

  constructor(tickRate: number) {
    this.#tickMs = 1000 / tickRate;
    this.#buffer = new smooth.Buffer(tickRate);
  }

  receive(update: wire.World, now: number): void {
    this.#buffer.arrived(update.tick, now);
    this.#smoothed.receive(update);
    this.#unsmoothed.receive(update);
    this.#tick = update.tick;
    this.#arrivedAt = now;
  }

  /** The entities to draw now. */
  at(now: number, { interpolation, buffer }: Smoothing): smooth.Entity[] {
    // With no buffer, each tick starts to play the moment that it arrives.
    const onArrival = this.#tick - 1 + Math.min(1, (now - this.#arrivedAt) / this.#tickMs);
    const tick = buffer ? this.#buffer.tick(now) : onArrival;
    return this.#smoothed.at(interpolation ? tick : Math.floor(tick) + 1);
  }

  /** The entities as the server last reported them. */
  newest(): smooth.Entity[] {
    return this.#unsmoothed.at(this.#tick);
  }

  /** The match's tick. It runs on while nothing in view changes, and so nothing arrives. */
  clock(now: number): number {
    return Math.max(this.#tick, Math.floor(this.#buffer.tick(now)));
  }

  /** The tick on screen, for a Hit. */
  shown(): number {
    return this.#smoothed.shown();
  }
}
