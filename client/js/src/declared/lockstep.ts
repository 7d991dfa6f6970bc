import type { Turn } from "../wire/douki_pb.js";
import { DecodeError, Reader } from "./reader.js";
import { type Init, Type, type ValueOf } from "./type.js";
import { Writer } from "./writer.js";

/** A snapshot cannot be empty, so an empty state is saved as a zero in field 19000, which protobuf lets no message have. */
const emptyState = [0xc0, 0xa3, 0x09, 0];

/** A lockstep game whose whole state is declared. Extend it with `step`, and for a referee with `result`. */
export abstract class Game<State extends object> {
  /** Change it in place. `load` replaces what is inside it, so keep no reference to a part between turns. */
  readonly state: State;

  constructor(
    readonly stateType: Type<State>,
    init?: Init<State>,
  ) {
    this.state = stateType.create(init);
  }

  /** Plays one turn, which it must not change. */
  abstract step(turn: Turn): void;

  /** The state's bytes, which are the same in Go and C#. `stateType.decode` reads them. */
  save(): Uint8Array {
    const saved = this.stateType.encode(this.state as Init<State>);
    return saved.length > 0 ? saved : Uint8Array.from(emptyState);
  }

  /** Goes back to a saved state. */
  load(saved: Uint8Array): void {
    Object.assign(this.state, this.stateType.decode(saved));
  }
}

/** A message that players send as an op. */
export class OpType<T extends object> extends Type<T> {
  /** The bytes for `Runner.queue` or the `input` option: the op's number, and then the message. */
  op(message?: Init<T>): Uint8Array {
    const to = new Writer();
    to.varint(this.options.op ?? 0);
    to.raw(this.encode(message ?? ({} as Init<T>)));
    return to.copy();
  }
}

type OpTypes = Record<string, Pick<OpType<object>, "options" | "decode">>;

/** One op of a turn. Narrow it by `type`, which is its message's name. */
export type Op<Types extends OpTypes> = {
  [Name in keyof Types]: { readonly slot: number; readonly type: Name; readonly op: ValueOf<Types[Name]> };
}[keyof Types];

/** Makes the function that gives a turn's ops in order. It leaves out those that do not decode, as Go and C# do. */
export function opsOf<Types extends OpTypes>(types: Types): (turn: Turn) => Op<Types>[] {
  const numbered = new Map(Object.entries(types).map((entry) => [BigInt(entry[1].options.op ?? 0), entry]));
  const decode = (slot: number, data: Uint8Array) => {
    try {
      const from = new Reader(data);
      const [name, type] = numbered.get(from.varint64()) ?? [];
      return type ? [{ slot, type: name, op: type.decode(data.subarray(from.at)) } as Op<Types>] : [];
    } catch (error) {
      if (error instanceof DecodeError) return [];
      throw error;
    }
  };
  return (turn) => turn.inputs.flatMap(({ slot, ops }) => ops.flatMap((data) => decode(slot, data)));
}
