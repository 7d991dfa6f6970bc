const utf8 = new TextEncoder();

/** Appends protobuf's values to a buffer that grows. */
export class Writer {
  length = 0;
  #data = new Uint8Array(256);
  #view = new DataView(this.#data.buffer);

  /** Writes the 64 bits that two unsigned halves make. */
  varint(low: number, high = 0): void {
    this.#reserve(10);
    while (high !== 0 || low > 0x7f) {
      this.#data[this.length++] = low | 0x80;
      low = ((low >>> 7) | (high << 25)) >>> 0;
      high >>>= 7;
    }
    this.#data[this.length++] = low;
  }

  varint64(value: bigint): void {
    this.varint(Number(value & 0xffffffffn), Number((value >> 32n) & 0xffffffffn));
  }

  /** Adds 4 or 8 bytes, which the caller sets through the view. They end at `length`. */
  fixed(size: number): DataView {
    this.#reserve(size);
    this.length += size;
    return this.#view;
  }

  raw(bytes: Uint8Array): void {
    this.#reserve(bytes.length);
    this.#data.set(bytes, this.length);
    this.length += bytes.length;
  }

  string(text: string): void {
    const start = this.open();
    this.#reserve(3 * text.length);
    this.length += utf8.encodeInto(text, this.#data.subarray(start)).written;
    this.close(start);
  }

  /** Begins a value whose length is not yet known, and gives what `close` needs. */
  open(): number {
    this.varint(0);
    return this.length;
  }

  /** Fills in the length, moving the contents if it takes more than a byte. */
  close(start: number): void {
    const size = this.length - start;
    if (size < 0x80) {
      this.#data[start - 1] = size;
      return;
    }
    const extra = Math.floor((31 - Math.clz32(size)) / 7);
    this.#reserve(extra);
    this.#data.copyWithin(start + extra, start, this.length);
    this.length = start - 1;
    this.varint(size);
    this.length += size;
  }

  isZeroFrom(start: number): boolean {
    for (let i = start; i < this.length; i++) if (this.#data[i] !== 0) return false;
    return true;
  }

  equals(bytes: Uint8Array): boolean {
    if (bytes.length !== this.length) return false;
    for (let i = 0; i < this.length; i++) if (this.#data[i] !== bytes[i]) return false;
    return true;
  }

  /** A copy of what has been written. */
  copy(): Uint8Array {
    return this.#data.slice(0, this.length);
  }

  #reserve(more: number): void {
    if (this.length + more <= this.#data.length) return;
    const larger = new Uint8Array(2 * (this.length + more));
    larger.set(this.#data);
    this.#data = larger;
    this.#view = new DataView(larger.buffer);
  }
}
