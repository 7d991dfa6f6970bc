// Zstandard's two entropy codes, Huffman and FSE, as RFC 8878 gives them in its section 4.

export function demand(holds: boolean): asserts holds {
  if (!holds) throw new Error("its compressed data is malformed");
}

const highBit = (value: number) => 31 - Math.clz32(value);

/** So many bits from a place on, the lowest first. Those outside the data are zeros. */
export function bitsAt(data: Uint8Array, at: number, count: number): number {
  let value = 0;
  for (let i = (at + count - 1) >> 3; i >= at >> 3; i--) value = value * 256 + (data[i] ?? 0);
  return Math.floor(value / (1 << (at & 7))) % 2 ** count;
}

/** Reads data from its start. */
export class Input {
  at = 0;

  constructor(readonly data: Uint8Array) {}

  get left(): number {
    return this.data.length - this.at;
  }

  take(count: number): Uint8Array {
    demand(count >= 0 && count <= this.left);
    this.at += count;
    return this.data.subarray(this.at - count, this.at);
  }

  /** A little-endian number of so many bytes. */
  number(bytes: number): number {
    return bitsAt(this.take(bytes), 0, 8 * bytes);
  }
}

/** Reads bits from the end of some data, where a set bit marks their start. */
export class Bits {
  /** Negative once more have been read than there are. */
  left: number;

  constructor(readonly data: Uint8Array) {
    const last = data.at(-1) ?? 0;
    demand(last !== 0);
    this.left = 8 * (data.length - 1) + highBit(last);
  }

  read(count: number): number {
    this.left -= count;
    return bitsAt(this.data, this.left, count);
  }
}

/** Either code, as a state machine: each state gives a symbol, and some bits that lead to the next state. */
export class Table {
  readonly #symbols: Uint8Array;
  readonly #bits: Uint8Array;
  readonly #bases: Uint16Array;

  /** A first state takes `log` bits. */
  private constructor(readonly log: number) {
    this.#symbols = new Uint8Array(1 << log);
    this.#bits = new Uint8Array(1 << log);
    this.#bases = new Uint16Array(1 << log);
  }

  symbol(state: number): number {
    return this.#symbols[state] as number;
  }

  next(state: number, bits: Bits): number {
    return (this.#bases[state] as number) + bits.read(this.#bits[state] as number);
  }

  static always(symbol: number): Table {
    const table = new Table(0);
    table.#symbols[0] = symbol;
    return table;
  }

  /** An FSE table, from how many states each symbol has. A count of -1 stands for less than one. */
  static ofCounts(log: number, counts: number[]): Table {
    const [table, size] = [new Table(log), 1 << log];
    let [at, spread] = [0, size];
    for (const [symbol, count] of counts.entries()) if (count < 0) table.#symbols[--spread] = symbol;
    for (const [symbol, count] of counts.entries()) {
      for (let i = 0; i < count; i++) {
        table.#symbols[at] = symbol;
        do at = (at + (size >> 1) + (size >> 3) + 3) & (size - 1);
        while (at >= spread);
      }
    }
    const ranks = counts.map(Math.abs);
    for (const [state, symbol] of table.#symbols.entries()) {
      const rank = ranks[symbol] as number;
      const bits = log - highBit(rank);
      ranks[symbol] = rank + 1;
      table.#bits[state] = bits;
      table.#bases[state] = (rank << bits) - size;
    }
    return table;
  }

  static readFse(input: Input, maxLog: number, maxSymbol: number): Table {
    let at = 8 * input.at;
    const read = (count: number) => {
      at += count;
      return bitsAt(input.data, at - count, count);
    };
    const [log, counts] = [5 + read(4), [] as number[]];
    demand(log <= maxLog);
    for (let left = 1 << log; left > 0; ) {
      const bits = highBit(left + 1);
      const short = (2 << bits) - 2 - left; // So many values take a bit less.
      let value = read(bits);
      if (value >= short && read(1) === 1) value += (1 << bits) - short;
      counts.push(value - 1);
      left -= Math.abs(value - 1);
      for (let more = value === 1; more && counts.length <= maxSymbol; ) {
        const zeros = read(2);
        counts.push(...Array<number>(zeros).fill(0));
        more = zeros === 3;
      }
      demand(counts.length <= maxSymbol + 1);
    }
    input.take(((at + 7) >> 3) - input.at);
    return Table.ofCounts(log, counts);
  }

  static readHuffman(input: Input): Table {
    const weights = readWeights(input);
    const sum = weights.reduce((sum, weight) => sum + ((1 << weight) >> 1), 0);
    const log = highBit(sum) + 1;
    const rest = (1 << log) - sum; // The last symbol has what is left.
    demand(sum > 0 && log <= 11 && (rest & (rest - 1)) === 0);
    weights.push(highBit(rest) + 1);
    const table = new Table(log);
    for (let weight = 1, state = 0; weight <= log; weight++) {
      for (const [symbol, own] of weights.entries()) {
        for (let i = 0; own === weight && i < 1 << (weight - 1); i++, state++) {
          table.#symbols[state] = symbol;
          table.#bits[state] = log + 1 - weight;
          table.#bases[state] = i << (log + 1 - weight);
        }
      }
    }
    return table;
  }
}

function readWeights(input: Input): number[] {
  const size = input.number(1);
  if (size >= 128) {
    const nibbles = input.take((size - 126) >> 1);
    return Array.from({ length: size - 127 }, (_, i) => bitsAt(nibbles, 4 * (i ^ 1), 4));
  }
  const coded = new Input(input.take(size));
  const table = Table.readFse(coded, 6, 11);
  const bits = new Bits(coded.take(coded.left));
  const weights: number[] = [];
  let [state, other] = [bits.read(table.log), bits.read(table.log)];
  do {
    demand(weights.push(table.symbol(state)) < 255);
    [state, other] = [other, table.next(state, bits)];
  } while (bits.left >= 0);
  return [...weights, table.symbol(state)];
}
