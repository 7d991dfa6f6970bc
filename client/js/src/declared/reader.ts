/** How protobuf writes a value, which is the low three bits of its tag. */
export const wireTypes = { varint: 0, fixed64: 1, delimited: 2, fixed32: 5 } as const;

// A string that begins with U+FEFF must keep it, as it does in Go and C#.
const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const bits = new DataView(new ArrayBuffer(8));

/** Bytes that are not the message they were read as. */
export class DecodeError extends Error {
  override readonly name = "DecodeError";
}

/** Reads protobuf's values, and throws a `DecodeError` at the first that is malformed. */
export class Reader {
  at = 0;
  /** Where the part that is being read ends. */
  end: number;
  /** The upper half of the last varint. */
  #high = 0;

  constructor(readonly data: Uint8Array) {
    this.end = data.length;
  }

  get more(): boolean {
    return this.at < this.end;
  }

  tag(): number {
    const start = this.at;
    const tag = this.varint32();
    const padded = this.at - start > 1 && this.data[this.at - 1] === 0;
    if (tag < 8 || this.#high !== 0 || padded) throw new DecodeError("a field has a malformed tag");
    return tag;
  }

  /** The lower half of a varint, unsigned. */
  varint32(): number {
    let low = 0;
    this.#high = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = this.data[this.#take(1)] as number;
      if (shift === 63 && byte > 1) throw new DecodeError("a number has too many bits");
      if (shift < 32) low |= (byte & 0x7f) << shift;
      if (shift >= 28) this.#high |= shift === 28 ? (byte & 0x7f) >> 4 : (byte & 0x7f) << (shift - 32);
      if (byte < 0x80) return low >>> 0;
    }
  }

  varint64(): bigint {
    const low = this.varint32();
    return (BigInt(this.#high >>> 0) << 32n) | BigInt(low);
  }

  bool(): boolean {
    return this.varint32() !== 0 || this.#high !== 0;
  }

  /** The next 4 or 8 bytes, in a view that is good until the next call. */
  fixed(size: number): DataView {
    const start = this.#take(size);
    for (let i = 0; i < size; i++) bits.setUint8(i, this.data[start + i] as number);
    return bits;
  }

  /** A length and that many bytes, which are not copied. */
  bytes(): Uint8Array {
    const start = this.#take(this.count());
    return this.data.subarray(start, this.at);
  }

  string(): string {
    const bytes = this.bytes();
    try {
      return utf8.decode(bytes);
    } catch {
      throw new DecodeError("a string is not UTF-8");
    }
  }

  /** Reads a length, and narrows `end` to it. It gives the old `end`, for the caller to put back. */
  open(): number {
    const outer = this.end;
    const start = this.#take(this.count());
    this.end = this.at;
    this.at = start;
    return outer;
  }

  /** Passes over the value that follows a tag. */
  skip(tag: number): void {
    if ((tag & 7) === wireTypes.varint) this.varint32();
    else if ((tag & 7) === wireTypes.fixed64) this.#take(8);
    else if ((tag & 7) === wireTypes.delimited) this.#take(this.count());
    else if ((tag & 7) === wireTypes.fixed32) this.#take(4);
    else throw new DecodeError("a field has a malformed tag");
  }

  /** A varint that counts something. One past 32 bits is more than there can be. */
  count(): number {
    const count = this.varint32();
    return this.#high === 0 ? count : Number.POSITIVE_INFINITY;
  }

  #take(size: number): number {
    if (size > this.end - this.at) throw new DecodeError("a value is cut short");
    this.at += size;
    return this.at - size;
  }
}
