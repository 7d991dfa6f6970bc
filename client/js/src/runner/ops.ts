import { DoukiError } from "../client/errors.js";
import { copyBytes, equalBytes } from "../wire/bytes.js";
import type { Turn } from "../wire/douki_pb.js";
import { maxInputBytes, maxInputOps } from "../wire/limits.js";

/** Bounds the ops that wait for an input; past it, `add` throws. */
const maxQueuedOps = 1024;
/** How many turns an op may miss before it is dropped. */
const maxOpAttempts = 3;
/** How far the match may play on, in turns' time, before an op that waits for it is stale. */
export const opLifeMs = 5000;

interface Op {
  readonly data: Uint8Array;
  attempts: number;
  /** The turn that it ages from. */
  since: number;
  readonly queuedAt: number;
  /** It is for its own turn alone. */
  readonly held?: boolean;
}

/** An input that has been named and not yet seen in a turn. */
export interface Input {
  readonly turn: number;
  /** The slot that its ops were sent from, once they were. */
  slot?: number;
  ops: Op[];
  /** The server may not have it. */
  unsent: boolean;
  /** The server told us to wait. */
  early: boolean;
  sentAt: number;
}

function checkedCopy(op: Uint8Array): Uint8Array {
  if (!(op instanceof Uint8Array))
    throw new TypeError("an op is a Uint8Array; a TextEncoder makes one of a string");
  if (op.length > maxInputBytes)
    throw new RangeError(`an op of ${op.length} bytes is over the limit of ${maxInputBytes}`);
  return copyBytes(op);
}

const queued = (ops: Op[]) => ops.filter(({ held }) => !held);

export const opData = (ops: Op[]) => ops.map((op) => op.data);

/**
 * Follows each op until a turn holds it. An op is sent for another turn only once the turns themselves
 * show that it missed its own, so none applies twice, whatever was lost.
 */
export class OpTracker {
  queue: Op[] = [];
  /** In order of turn. */
  inputs: Input[] = [];
  /** The last turn that an input named. */
  named = 0;
  /** The last turn that `settle` or `skip` has seen. */
  #settled = 0;

  constructor(
    private readonly strict: boolean,
    private readonly dropped: (ops: Uint8Array[], error: DoukiError) => void,
  ) {}

  add(op: Uint8Array, head: number, now: number): void {
    const data = checkedCopy(op);
    if (this.queue.length >= maxQueuedOps)
      throw new RangeError(`${this.queue.length} ops are already waiting for a turn`);
    this.queue.push({ data, attempts: 0, since: head, queuedAt: now });
  }

  /** Makes the input for a turn after all those named, of the held op if there is one, and as many others as fit. */
  name(turn: number, held?: Uint8Array): void {
    if (held)
      this.queue.unshift({ data: checkedCopy(held), attempts: 0, since: turn, queuedAt: 0, held: true });
    let count = 0;
    let size = 0;
    for (const { data } of this.queue) {
      size += data.length;
      if (count === maxInputOps || size > maxInputBytes) break;
      count++;
    }
    this.inputs.push({ turn, ops: this.queue.splice(0, count), unsent: true, early: false, sentAt: 0 });
    this.named = turn;
    for (const op of this.queue) op.since = turn; // To wait for room on a working link is not to go stale.
  }

  /**
   * Gives up on the ops that have waited since before a turn, and for `opLifeMs`. A client that was cut off
   * knew only of an old turn, so by turns alone an op from its last moment offline would be stale.
   */
  expire(before: number, now: number): void {
    const isStale = (op: Op) => op.since < before && now - op.queuedAt > opLifeMs;
    const stale = this.queue.filter(isStale);
    this.queue = this.queue.filter((op) => !isStale(op));
    const why = `the match played on for over ${opLifeMs} ms before the ops could reach it`;
    this.drop(stale, () => new DoukiError("expired", why));
  }

  find(turn: number): Input | undefined {
    return this.inputs.find((input) => input.turn === turn);
  }

  /**
   * Strikes off the ops that a turn holds. Those still missing `lateTurns` after their own turn can no longer apply.
   * It says whether a held op was among them.
   */
  settle({ turn, inputs }: Turn, lateTurns: number): boolean {
    if (turn <= this.#settled) return false; // A repair is playing it again.
    this.#settled = turn;
    for (const { slot, ops } of inputs) for (const op of ops) this.#strike(turn, slot, op);
    const over = (input: Input) =>
      input.turn <= turn && (input.ops.length === 0 || turn - input.turn >= lateTurns);
    const missed = this.inputs.filter(over).flatMap(({ ops }) => ops);
    this.inputs = this.inputs.filter((input) => !over(input));
    this.#retry(queued(missed));
    return missed.some(({ held }) => held);
  }

  /** Forgets the inputs whose turns a snapshot has replaced. */
  skip(through: number): void {
    if (through <= this.#settled) return;
    this.#settled = through;
    const skipped = this.inputs.filter(({ turn }) => turn <= through);
    this.inputs = this.inputs.filter(({ turn }) => turn > through);
    const why = "a snapshot skipped the ops' turn, so they may or may not have applied";
    for (const { ops } of skipped) this.drop(queued(ops), () => new DoukiError("skipped", why));
  }

  /** Gives up on every op, because no more turns will come. */
  abandon(): void {
    for (const ops of [...this.inputs.splice(0).map((input) => input.ops), this.queue.splice(0)]) {
      this.drop(queued(ops), () => new DoukiError("closed", "the match is closed"));
    }
  }

  drop(ops: Op[], why: () => DoukiError): void {
    if (ops.length > 0) this.dropped(opData(ops), why());
  }

  /**
   * Removes the oldest op like this one. A turn does not say which input an op came in, but equal ops
   * can stand for each other, and sparing the newer never gives up on one too soon.
   */
  #strike(turn: number, slot: number, op: Uint8Array): void {
    for (const input of this.inputs) {
      if (input.turn > turn || input.slot !== slot) continue;
      const index = input.ops.findIndex(({ data }) => equalBytes(data, op));
      if (index < 0) continue;
      input.ops.splice(index, 1);
      return;
    }
  }

  #retry(missed: Op[]): void {
    // A strict match misses ops only until it begins to wait for this player, so those misses do not count.
    if (!this.strict) for (const op of missed) op.attempts++;
    this.queue.unshift(...missed.filter((op) => op.attempts < maxOpAttempts));
    const spent = missed.filter((op) => op.attempts >= maxOpAttempts);
    this.drop(
      spent,
      () => new DoukiError("missed", `the ops reached the server too late ${maxOpAttempts} times`),
    );
  }
}
