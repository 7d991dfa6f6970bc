import { copyBytes } from "./bytes.js";

const unZigZag = (n: number) => (n >>> 1) ^ -(n & 1);

/** Reads the values of packed World records and inputs, and throws on one that is cut short or too wide. */
export class PackedReader {
  readonly #data: Uint8Array;
  offset = 0;

  constructor(data: Uint8Array) {
    this.#data = data;
  }

  get done(): boolean {
    return this.offset === this.#data.length;
  }

  number(): number {
    let value = 0;
    this.#varint((group, shift) => {
      value += group * 2 ** shift;
    });
    if (value > 0xffffffff) throw new Error("a number has too many bits");
    return value;
  }

  /** Reads two signed numbers whose bits alternate in one varint. */
  pair(): { x: number; y: number } {
    let even = 0;
    let odd = 0;
    this.#varint((group, shift) => {
      for (let rest = group, bit = shift; rest !== 0; rest >>= 1, bit++) {
        if (bit % 2 === 0) even |= (rest & 1) << (bit >> 1);
        else odd |= (rest & 1) << (bit >> 1);
      }
    });
    return { x: unZigZag(even), y: unZigZag(odd) };
  }

  /** Reads so many bytes; by default, as many as the next number says. */
  bytes(size: number = this.number()): Uint8Array {
    if (size > this.#data.length - this.offset) throw new Error("the record is cut short");
    this.offset += size;
    return copyBytes(this.#data.subarray(this.offset - size, this.offset));
  }

  /** Hands over a varint seven bits at a time, since its 64 do not fit a number. */
  #varint(take: (group: number, shift: number) => void): void {
    for (let shift = 0; ; shift += 7) {
      const byte = this.#data[this.offset++];
      if (byte === undefined) throw new Error("the record is cut short");
      if (shift === 63 && byte > 1) throw new Error("a number has too many bits");
      take(byte & 0x7f, shift);
      if (byte < 0x80) return;
    }
  }
}
