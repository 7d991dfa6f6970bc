import { toBinary } from "@bufbuild/protobuf";
import { fixed, type smooth, wire } from "../src/index.js";

const has = (turn: wire.Turn, word: string) =>
  turn.inputs.some(({ ops }) => ops.some((op) => new TextDecoder().decode(op) === word));

/** internal/dev/toy's Referee, at its smallest size. */
export class Toy implements smooth.Referee {
  #state = new Uint8Array(5);
  #result: Uint8Array | undefined;

  constructor(start: { seed: number }) {
    new DataView(this.#state.buffer).setUint32(0, start.seed);
  }

  step(turn: wire.Turn): void {
    if (has(turn, "poison")) throw new Error("a poisoned op");
    const view = new DataView(this.#state.buffer);
    const digest = new fixed.Checksum()
      .bytes(this.#state.subarray(0, 4))
      .bytes(toBinary(wire.TurnSchema, turn));
    view.setUint32(0, digest.sum());
    view.setUint8(4, view.getUint8(4) + 1);
    if (has(turn, "finish")) this.#result ??= this.save();
  }

  save(): Uint8Array {
    return this.#state.slice();
  }

  load(state: Uint8Array): void {
    this.#state = state.slice();
  }

  result(): Uint8Array | undefined {
    return this.#result;
  }
}
