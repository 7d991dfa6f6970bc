// As much of Zstandard (RFC 8878) as replay files need. Browsers have none, and a file that is cut off must give its whole blocks.
import type { Writer } from "../declared/writer.js";
import { Bits, bitsAt, demand, Input, Table } from "./entropy.js";

const magic = 0xfd2fb528;
const maxWindowBytes = 1 << 20;
const maxBlockBytes = 1 << 17;
const [raw, repeated, compressed] = [0, 1, 2];

const times = (count: number, value: number) => Array<number>(count).fill(value);

/** A code stands for a base and some extra bits. Each base follows on from the one before. */
function lengths(first: number, extra: number[]): (code: number, bits: Bits) => number {
  const bases = extra.map((_, code) =>
    extra.slice(0, code).reduce((base, bits) => base + (1 << bits), first),
  );
  return (code, bits) => (bases[code] as number) + bits.read(extra[code] as number);
}

const longest = [7, 8, 9, 10, 11, 12, 13, 14, 15, 16];
const literalLength = lengths(0, [...times(16, 0), 1, 1, 1, 1, 2, 2, 3, 3, 4, 6, ...longest]);
const matchLength = lengths(3, [...times(32, 0), 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, ...longest]);

/** The codes of a sequence's literal length, offset and match length, with their default counts. */
const codes = [
  {
    maxLog: 9,
    maxSymbol: 35,
    log: 6,
    counts: [4, 3, ...times(11, 2), 1, 1, 1, ...times(9, 2), 3, 2, ...times(5, 1), ...times(4, -1)],
  },
  { maxLog: 8, maxSymbol: 30, log: 5, counts: [...times(6, 1), 2, 2, 2, ...times(15, 1), ...times(5, -1)] },
  { maxLog: 9, maxSymbol: 52, log: 6, counts: [1, 4, 3, ...times(6, 2), ...times(37, 1), ...times(7, -1)] },
];

/** The data ends in the middle of a frame. */
export class CutOff extends Error {}

/** Gives a stream's content block by block. Each is good until the next. */
export function* decompress(data: Uint8Array): Generator<Uint8Array> {
  const input = new Input(data);
  const take = (count: number) => {
    if (count > input.left) throw new CutOff();
    return input.take(count);
  };
  const number = (bytes: number) => bitsAt(take(bytes), 0, 8 * bytes);
  do {
    const kind = number(4);
    if (kind >>> 4 === 0x184d2a5) {
      take(number(4)); // A frame that is there to be skipped.
      continue;
    }
    demand(kind === magic);
    const flags = number(1);
    const isSingle = (flags & 0x20) !== 0;
    const window = isSingle ? 0 : number(1);
    const dictionary = number((1 << (flags & 3)) >> 1);
    const size = number(flags < 0x40 ? Number(isSingle) : 1 << (flags >> 6));
    demand((flags & 8) === 0 && dictionary === 0 && (isSingle ? size <= maxWindowBytes : window <= 0x50));
    const frame = new Frame();
    for (let header = 0; (header & 1) === 0; ) {
      header = number(3);
      const [type, count] = [(header >> 1) & 3, header >> 3];
      demand(type <= compressed && count <= maxBlockBytes);
      const body = take(type === repeated ? 1 : count);
      yield frame.block(type, type === repeated ? new Uint8Array(count).fill(body[0] as number) : body);
    }
    take(flags & 4); // Its checksum, which those of the records make needless.
  } while (input.left > 0);
}

/** Makes a stream of some pieces, each of which ends a block. It does not compress them. */
export function store(out: Writer, pieces: Uint8Array[]): void {
  const block = (body: Uint8Array, isLast: boolean) => {
    const header = (body.length << 3) | (raw << 1) | Number(isLast);
    out.raw(Uint8Array.of(header, header >> 8, header >> 16));
    out.raw(body);
  };
  out.raw(Uint8Array.of(magic, magic >> 8, magic >> 16, magic >> 24, 0, 0x50));
  for (const piece of pieces) {
    for (let at = 0; at < piece.length; at += maxBlockBytes) {
      block(
        piece.subarray(at, at + maxBlockBytes),
        piece === pieces.at(-1) && at + maxBlockBytes >= piece.length,
      );
    }
  }
}

/** What one block of a frame leaves for the next. */
class Frame {
  readonly #out = new Uint8Array(2 * maxWindowBytes + maxBlockBytes);
  #length = 0;
  #huffman: Table | undefined;
  #tables: Table[] = [];
  readonly #offsets = [1, 4, 8];

  block(type: number, body: Uint8Array): Uint8Array {
    if (this.#length > 2 * maxWindowBytes) {
      this.#out.copyWithin(0, this.#length - maxWindowBytes, this.#length);
      this.#length = maxWindowBytes;
    }
    const [start, input] = [this.#length, new Input(body)];
    const literals = type === compressed ? new Input(this.#literals(input)) : input;
    if (type === compressed) this.#sequences(input, literals, start + maxBlockBytes);
    this.#append(literals.take(literals.left));
    return this.#out.subarray(start, this.#length);
  }

  #append(bytes: Uint8Array): void {
    this.#out.set(bytes, this.#length);
    this.#length += bytes.length;
  }

  #literals(input: Input): Uint8Array {
    const first = input.data[0] ?? 0;
    const [type, format] = [first & 3, (first >> 2) & 3];
    if (type < compressed) {
      const count = format & 1 ? input.number(2 + (format >> 1)) >> 4 : input.number(1) >> 3;
      demand(count <= maxBlockBytes);
      return type === raw ? input.take(count) : new Uint8Array(count).fill(input.number(1));
    }
    const width = 6 + 4 * Math.max(format, 1);
    const header = input.take((4 + 2 * width) >> 3);
    const [count, coded] = [
      bitsAt(header, 4, width),
      new Input(input.take(bitsAt(header, 4 + width, width))),
    ];
    if (type === compressed) this.#huffman = Table.readHuffman(coded);
    const table = this.#huffman;
    demand(table !== undefined && count <= maxBlockBytes);
    const sizes = format === 0 ? [] : [coded.number(2), coded.number(2), coded.number(2)];
    const [literals, each] = [new Uint8Array(count), Math.ceil(count / (sizes.length + 1))];
    for (let part = 0; part <= sizes.length; part++) {
      const bits = new Bits(coded.take(sizes[part] ?? coded.left));
      let state = bits.read(table.log);
      for (let at = part * each; at < Math.min(count, (part + 1) * each); at++) {
        literals[at] = table.symbol(state);
        state = table.next(state, bits);
      }
      demand(bits.left === -table.log);
    }
    return literals;
  }

  #sequences(input: Input, literals: Input, limit: number): void {
    let count = input.number(1);
    if (count === 255) count = 0x7f00 + input.number(2);
    else if (count >= 128) count = ((count - 128) << 8) + input.number(1);
    if (count === 0) return;
    const [ofLiterals, ofOffsets, ofMatches] = this.#readTables(input) as [Table, Table, Table];
    const bits = new Bits(input.take(input.left));
    let [l, o, m] = [bits.read(ofLiterals.log), bits.read(ofOffsets.log), bits.read(ofMatches.log)];
    while (count-- > 0) {
      const coded = 2 ** ofOffsets.symbol(o) + bits.read(ofOffsets.symbol(o));
      const copied = matchLength(ofMatches.symbol(m), bits);
      demand(this.#length + literals.left + copied <= limit);
      const added = literals.take(literalLength(ofLiterals.symbol(l), bits));
      this.#append(added);
      const offset = this.#offset(coded, added.length);
      demand(offset > 0 && offset <= this.#length);
      for (const end = this.#length + copied; this.#length < end; this.#length++) {
        this.#out[this.#length] = this.#out[this.#length - offset] as number;
      }
      if (count > 0) [l, m, o] = [ofLiterals.next(l, bits), ofMatches.next(m, bits), ofOffsets.next(o, bits)];
    }
    demand(bits.left === 0);
  }

  #readTables(input: Input): Table[] {
    const modes = input.number(1);
    this.#tables = codes.map(({ maxLog, maxSymbol, log, counts }, i) => {
      const mode = (modes >> (6 - 2 * i)) & 3;
      if (mode === raw) return Table.ofCounts(log, counts);
      if (mode === compressed) return Table.readFse(input, maxLog, maxSymbol);
      const table = mode === repeated ? Table.always(input.number(1)) : this.#tables[i];
      demand(table !== undefined && table.symbol(0) <= maxSymbol);
      return table;
    });
    return this.#tables;
  }

  /** The values 1 to 3 name recent offsets. */
  #offset(coded: number, literals: number): number {
    const recent = this.#offsets;
    const index = coded > 3 ? 4 : coded - Number(literals > 0);
    const offset = index === 4 ? coded - 3 : (recent[index] ?? (recent[0] as number) - 1);
    recent.copyWithin(1, 0, Math.min(index, 2));
    recent[0] = offset;
    return offset;
  }
}
