import type { Vec } from "./vec.js";

/** Sums up a game's state: 32-bit FNV-1a of all that is added, with integers as four little-endian bytes. */
export class Checksum {
  #hash = 0x811c9dc5 | 0;

  /** Adds a `Num`, or any 32-bit integer, signed or not. */
  int(value: number): this {
    return this.#byte(value)
      .#byte(value >> 8)
      .#byte(value >> 16)
      .#byte(value >> 24);
  }

  /** Adds x and then y. */
  vec(v: Vec): this {
    return this.int(v.x).int(v.y);
  }

  /** Adds bytes as they are, without their length. */
  bytes(data: Uint8Array): this {
    for (const byte of data) this.#byte(byte);
    return this;
  }

  /** The checksum of what has been added so far. */
  sum(): number {
    return this.#hash >>> 0;
  }

  #byte(value: number): this {
    this.#hash = Math.imul(this.#hash ^ (value & 0xff), 0x01000193);
    return this;
  }
}
