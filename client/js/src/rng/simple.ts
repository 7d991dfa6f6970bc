import { whole } from "./check.js";

/**
 * The shared-seed generator. It is one sequence, so all machines must draw in the same order,
 * and its low bits repeat quickly. To save it, keep `state`; `new LCG(state)` restores it.
 */
export class LCG {
  state: number;

  constructor(seed: number) {
    this.state = whole("the seed", seed);
  }

  /** Advances the generator and returns its new state. */
  uint32(): number {
    this.state = (Math.imul(1664525, this.state) + 1013904223) >>> 0;
    return this.state;
  }

  /** The next number in [0, 1). */
  float64(): number {
    return this.uint32() / 2 ** 32;
  }
}

/** The frame-bound number in [0, 1). It is a ramp: each frame adds about 0.04 to the last, wrapped. */
export function frame(seed: number, frame: number): number {
  const period = 233280;
  return (((whole("the seed", seed) + whole("the frame", frame)) * 9301 + 49297) % period) / period;
}
