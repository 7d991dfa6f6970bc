import { maxUint32, whole } from "./check.js";
import { philox } from "./philox.js";

/** The whole state of a `Stream`, as plain data. */
export interface StreamState {
  /** The match's seed. */
  readonly seed: number;
  /** The game's own number for what the stream is for: loot, damage, spawns. */
  readonly id: number;
  readonly turn: number;
  readonly entity: number;
  /** How many words have been drawn for this turn and entity. */
  readonly n: number;
}

/**
 * The keyed generator. Each turn and entity has a sequence of its own, so one draw more or less for
 * one entity changes nothing for any other. Arguments that leave nothing to choose from throw RangeError.
 */
export class Stream implements StreamState {
  readonly seed: number;
  readonly id: number;
  readonly turn: number;
  readonly entity: number;
  n = 0;

  constructor(seed: number, id: number, turn = 0, entity = 0) {
    this.seed = whole("the seed", seed);
    this.id = whole("the stream", id);
    this.turn = whole("the turn", turn);
    this.entity = whole("the entity", entity);
  }

  /** A stream that goes on from a saved state. */
  static restore(state: StreamState): Stream {
    const stream = new Stream(state.seed, state.id, state.turn, state.entity);
    stream.n = whole("the count of draws", state.n);
    return stream;
  }

  /** A copy of the state, for `Stream.restore`. */
  save(): StreamState {
    return { seed: this.seed, id: this.id, turn: this.turn, entity: this.entity, n: this.n };
  }

  /** The start of the sequence for a turn and an entity. This stream stays as it is. */
  at(turn: number, entity: number): Stream {
    return new Stream(this.seed, this.id, turn, entity);
  }

  /** The first word of Philox for counter (turn, entity, n, 0) and key (seed, id). Adds one to n. */
  uint32(): number {
    const word = philox([this.turn, this.entity, this.n, 0], [this.seed, this.id])[0];
    this.n = (this.n + 1) >>> 0;
    return word;
  }

  /** A number in [0, bound), each as likely as any other. */
  below(bound: number): number {
    // Without the lowest 2³² mod bound words, the rest divide evenly among the results.
    const surplus = (-whole("the bound", bound, 1) >>> 0) % bound;
    for (;;) {
      const word = this.uint32();
      if (word >= surplus) return word % bound;
    }
  }

  /** A signed 32-bit number from low to high, both included. */
  between(low: number, high: number): number {
    whole("the lower end", low, -0x80000000, 0x7fffffff);
    const span = whole("the upper end", high, low, 0x7fffffff) - low;
    return (low + (span === maxUint32 ? this.uint32() : this.below(span + 1))) | 0;
  }

  /** True, on average, `times` times in `outOf`. */
  chance(times: number, outOf: number): boolean {
    return whole("the number of times", times) > this.below(outOf);
  }

  /** An index of weights, each as likely as its share of their sum, which must be from 1 to 2³²−1. */
  weighted(weights: readonly number[]): number {
    const sum = weights.reduce((total, weight) => total + whole("a weight", weight), 0);
    let rest = this.below(whole("the sum of the weights", sum, 1));
    return weights.findIndex((weight) => {
      rest -= weight;
      return rest < 0;
    });
  }

  /** Puts the items in a random order, in place. */
  shuffle<T>(items: { length: number; [index: number]: T }): void {
    for (let i = items.length - 1; i > 0; i--) {
      const j = this.below(i + 1);
      [items[i], items[j]] = [items[j] as T, items[i] as T];
    }
  }
}
