// A link's two streams of bytes, apart from what carries them. docs/udp.md specifies them.
import type { Packet } from "../wire/messages.js";

const maxQueueBytes = 1 << 20;
const maxMessageBytes = 8 << 20;
/** Enough for any op code and length that a server sends. */
const maxVarintBytes = 5;

/** A run of a stream's bytes. Offsets wrap at 2³². */
export interface Chunk {
  readonly at: number;
  readonly data: Uint8Array;
}

/** How far one offset lies after another; it is negative if it lies before. */
export const distance = (to: number, from: number): number => (to - from) | 0;

/** Bytes that come at the back and leave at the front. */
class ByteQueue {
  #buffer = new Uint8Array(0);
  #from = 0;
  #to = 0;

  /** Valid until the queue changes. */
  get bytes(): Uint8Array {
    return this.#buffer.subarray(this.#from, this.#to);
  }

  get size(): number {
    return this.#to - this.#from;
  }

  append(data: ArrayLike<number>): void {
    if (this.#to + data.length > this.#buffer.length) {
      const kept = this.bytes;
      this.#buffer = new Uint8Array(Math.max(4096, 2 * kept.length + data.length));
      this.#buffer.set(kept);
      [this.#from, this.#to] = [0, kept.length];
    }
    this.#buffer.set(data, this.#to);
    this.#to += data.length;
  }

  discard(count: number): void {
    this.#from += count;
  }
}

/** The part of the outgoing stream that the server has not acknowledged. */
export class Sender {
  readonly #queue = new ByteQueue();
  #start = 0;

  get size(): number {
    return this.#queue.size;
  }

  /** Adds a message, unless the queue is full. */
  push({ op, data }: Packet): boolean {
    if (this.size + data.length > maxQueueBytes) return false;
    this.#queue.append([...varint(op), ...varint(data.length)]);
    this.#queue.append(data);
    return true;
  }

  /** Gives up to `limit` bytes, after the first `skip`. They are valid until the sender changes. */
  chunk(skip: number, limit: number): Chunk {
    return { at: (this.#start + skip) >>> 0, data: this.#queue.bytes.subarray(skip, skip + limit) };
  }

  /** Takes the first byte that the server lacks, and gives how many bytes that frees. */
  acknowledge(ack: number): number {
    const count = distance(ack, this.#start);
    if (count <= 0 || count > this.size) return 0;
    this.#start = ack;
    this.#queue.discard(count);
    return count;
  }
}

/** Cuts the incoming stream into messages. */
export class Receiver {
  readonly #unread = new ByteQueue();
  /** The first byte that has not arrived. */
  next = 0;

  /** Keeps what is new in a chunk, unless it would leave a gap. */
  accept({ at, data }: Chunk): void {
    const known = distance(this.next, at);
    if (known < 0 || known >= data.length) return;
    this.#unread.append(data.subarray(known));
    this.next = (at + data.length) >>> 0;
  }

  /** Gives the next whole message, if any. It throws a RangeError on one that breaks the rules. */
  take(): Packet | undefined {
    const { bytes } = this.#unread;
    const op = readVarint(bytes, 0);
    const length = op && readVarint(bytes, op.end);
    if (!op || !length) return undefined;
    if (length.value > maxMessageBytes) throw new RangeError(`a message has ${length.value} bytes`);
    const end = length.end + length.value;
    if (end > bytes.length) return undefined;
    this.#unread.discard(end);
    return { op: op.value, data: bytes.slice(length.end, end) };
  }
}

function varint(value: number): number[] {
  const bytes = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest >= 0x80n; rest >>= 7n) bytes.push(Number(rest & 0x7fn) | 0x80);
  return [...bytes, Number(rest)];
}

function readVarint(bytes: Uint8Array, from: number): { value: number; end: number } | undefined {
  for (let i = 0, value = 0; i < maxVarintBytes; i++) {
    const byte = bytes[from + i];
    if (byte === undefined) return undefined;
    value += (byte & 0x7f) * 2 ** (7 * i);
    if (byte < 0x80) return { value, end: from + i + 1 };
  }
  throw new RangeError("a message's header is not two varints");
}
