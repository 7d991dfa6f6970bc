import { sha256 } from "@noble/hashes/sha2.js";

const blockBytes = 32;

/** Numbers that no player can know, since each tick has a secret seed of its own. */
export class Random {
  readonly #input: Uint8Array;
  #block: DataView | undefined;
  #used = 0;

  constructor(seed: Uint8Array) {
    this.#input = new Uint8Array(seed.length + 4);
    this.#input.set(seed);
  }

  /** From 0 up to 1, which it never is. */
  float(): number {
    const at = this.#used % blockBytes;
    if (at === 0 || !this.#block) {
      new DataView(this.#input.buffer).setUint32(this.#input.length - 4, this.#used / blockBytes, true);
      this.#block = new DataView(sha256(this.#input).buffer);
    }
    this.#used += 4;
    return this.#block.getUint32(at, true) / 2 ** 32;
  }

  /** A whole number from `least` to `most`, both included. */
  int(least: number, most: number): number {
    return least + Math.floor(this.float() * (most - least + 1));
  }

  /** True with this probability. */
  chance(probability: number): boolean {
    return this.float() < probability;
  }

  pick<T>(items: readonly T[]): T | undefined {
    return items[this.int(0, items.length - 1)];
  }
}
