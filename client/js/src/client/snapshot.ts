import { sha256 } from "@noble/hashes/sha2.js";
import { equalBytes } from "../wire/bytes.js";
import type { Snapshot as Part } from "../wire/douki_pb.js";
import { maxSnapshotBytes, maxSnapshotPartBytes } from "../wire/limits.js";
import type { ClientMessage } from "../wire/messages.js";
import type { Snapshot } from "./event.js";

/** Spaces a snapshot's parts, so that they fit beside 60 inputs a second. */
export const uploadIntervalMs = 30;

/** Joins the parts of a snapshot. */
export class Assembly {
  #partial: { first: Part; state: Uint8Array; filled: number } | undefined;

  /** Gives the snapshot once it is whole. A bad part throws, and those before it are forgotten. */
  add(part: Part): Snapshot | undefined {
    let partial = this.#partial;
    this.#partial = undefined;
    if (part.turn === 0) return { turn: 0, state: new Uint8Array() };
    if (part.offset === 0) {
      if (part.size > maxSnapshotBytes) throw new Error(`it is over ${maxSnapshotBytes} bytes`);
      partial = { first: part, state: new Uint8Array(part.size), filled: 0 };
    }
    if (partial?.first.turn !== part.turn || partial.filled !== part.offset) {
      throw new Error(`the part at offset ${part.offset} is out of order`);
    }
    const { first, state } = partial;
    partial.filled += part.data.length;
    if (partial.filled > state.length) throw new Error("it is longer than it says");
    state.set(part.data, part.offset);
    if (partial.filled < state.length) {
      this.#partial = partial;
      return undefined;
    }
    if (!equalBytes(sha256(state), first.hash)) throw new Error("the state does not match its hash");
    return { turn: first.turn, state };
  }
}

/** Cuts a state into parts. */
export class Upload {
  readonly turn: number;
  readonly #state: Uint8Array;
  readonly #hash: Uint8Array;
  #offset = 0;

  /** `desync` marks the state of a desync's turn, which nobody vouches for. */
  constructor(
    { turn, state }: Snapshot,
    readonly desync?: true,
  ) {
    if (state.length === 0 || state.length > maxSnapshotBytes) {
      throw new RangeError(
        `the state after turn ${turn} is ${state.length} bytes, and a snapshot holds 1 to ${maxSnapshotBytes}; ` +
          "with lockstep.snapshot_turns set to 0 none is needed",
      );
    }
    this.turn = turn;
    this.#state = state;
    this.#hash = sha256(state);
  }

  get done(): boolean {
    return this.#offset === this.#state.length;
  }

  restart(): void {
    this.#offset = 0;
  }

  voucher() {
    return { type: "snapshot", turn: this.turn, hash: this.#hash, size: this.#state.length } as const;
  }

  nextPart(): ClientMessage {
    const offset = this.#offset;
    this.#offset = Math.min(offset + maxSnapshotPartBytes, this.#state.length);
    return {
      ...this.voucher(),
      desync: this.desync,
      offset,
      data: this.#state.subarray(offset, this.#offset),
    };
  }
}
